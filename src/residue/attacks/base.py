"""What an attack is: a search, written for one text, that the runner batches across many."""

import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field, PositiveInt, field_validator

from residue.core.settings import Settings
from residue.text.editable import editable_words
from residue.text.edits import Edit, Question
from residue.text.words import Word

if TYPE_CHECKING:
    import pandas as pd

    from residue.text.wordnet import WordNet
    from residue.victims.outputs import Outputs
    from residue.victims.text.victim import TextVictim


@dataclass(frozen=True)
class Example:
    id: str
    text: str
    label: float


def make_examples(inputs: "pd.DataFrame") -> list[Example]:
    return [Example(*row) for row in zip(inputs.id, inputs.text, inputs.label, strict=True)]


SearchKind = Literal["screened", "exact"]


@dataclass(frozen=True)
class Guide:
    """A known detector whose score is linear in the sentence embedding, as the screen needs."""

    weight: np.ndarray
    bias: float
    threshold: float = np.inf  # From this score on, a candidate is not allowed.
    # From the loss and that score, to what a search raises in place of the loss.
    reshape: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda loss, _: loss


class Estimate(NamedTuple):
    """The screen's view of one edit. Sorted, the likeliest to be chosen comes first."""

    excess: float  # How far an avoided detector's score would pass its threshold, or else 0.
    negated_loss: float


@dataclass(frozen=True)
class Tools:
    victim: "TextVictim"
    wordnet: "WordNet"
    seed: int = 0
    learned: Mapping[str, Any] = field(default_factory=dict)  # What `EngineAttack.learn` found.
    avoiding: bool = False  # Whether a reply may disallow a candidate. The runner sets this.
    # Whether the loss holds a detector's score too. A flip is then no reason to stop.
    adapting: bool = False
    # A folder, or a name that the hub has answered for, by the keys of `Attack.models`.
    models: Mapping[str, str | Path] = field(default_factory=dict)
    nltk_data: Path | None = None  # For an attack that `needs_grammar`. None is NLTK's own place.
    # For one that `needs_neighbours`: the nearest words in the counter-fitted vectors.
    neighbours: Mapping[str, Sequence[str]] = field(default_factory=dict)
    search: SearchKind = "exact"
    guide: Guide | None = None  # For the detector that a search avoids or adapts to.

    @property
    def screens(self) -> bool:
        """Whether searches may ask for `estimates`."""
        is_blind = (self.avoiding or self.adapting) and self.guide is None
        return self.search == "screened" and not is_blind and self.victim.screener is not None

    def estimates(self, questions: Sequence[Question]) -> list[list[Estimate]]:
        """For each, one an edit."""
        assert self.victim.screener
        guide, found = self.guide, []
        for own in self.victim.screener.losses(questions, [guide.weight] if guide else []):
            loss, excess = own[1:, 0], np.zeros(len(own) - 1)
            if guide:
                score = own[1:, 1] + guide.bias
                loss, excess = guide.reshape(loss, score), (score - guide.threshold).clip(0)
            found.append(list(map(Estimate, excess.tolist(), (-loss).tolist())))
        return found

    def editable_words(self, examples: Sequence[Example]) -> list[list[Word]]:
        return words_to_edit(self.victim, [example.text for example in examples])


def words_to_edit(victim: "TextVictim", texts: Sequence[str]) -> list[list[Word]]:
    """Each text's editable words that the victim reads in full, less the tokens added to it."""
    tokens = added_tokens(victim)
    return [
        [word for word in editable_words(text, tokens) if start <= word.start and word.end <= end]
        for text, (start, end) in zip(texts, victim.spans_read(texts), strict=True)
    ]


def added_tokens(victim: "TextVictim") -> list[str]:
    """Without the ordinary words that an owner may add to a vocabulary."""
    special = set(victim.tokenizer.all_special_tokens)
    added = victim.tokenizer.added_tokens_decoder.values()
    return sorted(
        special
        | {
            t.content
            for t in added
            if t.special or not (t.content.isalpha() and t.content.islower())
        }
    )


ROUNDING = 2e-5  # Of a loss in float32, as a share of it.
# Says which candidates a detector would flag.
Flags = Callable[["Outputs"], np.ndarray]


@dataclass(frozen=True)
class Reply:
    """The victim's view of the candidates that a search yielded, one row each."""

    logits: np.ndarray
    loss: np.ndarray
    allowed: np.ndarray  # False where a detector that the attacker knows of would flag it

    def best(self) -> tuple[int, float]:
        """The first allowed candidate of highest loss. If there is none, the loss is -inf."""
        loss = np.where(self.allowed, self.loss, -np.inf)
        return int(np.argmin(exceeds(loss.max(), loss))), float(loss.max())


def exceeds(loss: Any, other: Any) -> Any:
    """By more than rounding. Texts with the same tokens differ by that, from batch to batch."""
    return loss - ROUNDING * abs(loss) > other


@dataclass(frozen=True)
class Proposal:
    edits: tuple[Edit, ...]
    queries: int  # The texts run through the victim to find these edits.


class Exactly(list[str]):
    """Candidates to be run in float32, as success is judged, and not at the search's precision."""


@dataclass(frozen=True)
class Aside:
    """A question for something besides the victim's pass, such as the screen or a language model.

    The runner gathers all searches' questions for one `answer`, and calls it once.
    """

    answer: Callable[[list[Any]], Sequence[Any]]
    question: Any


T = TypeVar("T")
# Part of a search. It yields texts and is sent a `Reply`, or an `Aside` and is sent its answer.
Asking = Generator[list[str] | Aside, Any, T]
Search = Asking[dict[int, Proposal]]  # It returns a proposal for each budget.


class Attack(Settings):
    """Its fields are its config keys. The config imports it, so keep heavy imports in methods."""

    # Where its examples come from: a search on our engine, a changed tensor, TextAttack or a log.
    source: ClassVar[Literal["engine", "perturbation", "textattack", "log"]]
    continuous: ClassVar[bool] = False
    # Whether it has to `learn` from training inputs first.
    learns: ClassVar[bool] = False
    # Whether it has no meaning against a regression.
    needs_classes: ClassVar[bool] = False
    # Whether it attacks images and not texts, and whether those must be quantised.
    needs_images: ClassVar[bool] = False
    needs_levels: ClassVar[bool] = False
    needs_grammar: ClassVar[bool] = False  # Whether it reads NLTK's tagger and stop words.
    needs_neighbours: ClassVar[bool] = False

    @field_validator("budgets", check_fields=False)
    @classmethod
    def _ascending(cls, budgets: list[float]) -> list[float]:
        return sorted(set(budgets))

    @property
    def all_budgets(self) -> Sequence[float | None]:
        """The budget of each record that it makes of an input. None stands for no limit."""
        return [None]

    @property
    def appended_words(self) -> int:
        """The most that it adds at a text's end, where the victim must have room to read them."""
        return 0

    @property
    def models(self) -> dict[str, str]:
        """The names of the models that it needs besides the victim, by their config keys."""
        return {}

    @property
    def variant(self) -> str:
        """How it departs from the published attack of its name. Shown beside its numbers."""
        return ""


class EngineAttack(Attack):
    source = "engine"
    # Whether its searches ask the victim about each text, so that a detector can steer them.
    adapts: ClassVar[bool] = True
    can_screen: ClassVar[bool] = False  # Whether it takes `Tools.estimates` where there are any.

    budgets: list[PositiveInt] = Field([1, 2, 3, 4, 5, 6], min_length=1)

    @property
    def all_budgets(self) -> Sequence[int | None]:
        return self.budgets or [None]

    @property
    def limits(self) -> list[int]:
        """`all_budgets` as numbers, by which a search returns its proposals."""
        return self.budgets or [sys.maxsize]

    def search_kind(self, tools: Tools) -> SearchKind:
        return "screened" if self.can_screen and tools.screens else "exact"

    def learn(
        self, examples: Sequence[Example], tools: Tools, flags: Flags | None = None
    ) -> dict[str, Any]:
        """What all searches share, as plain JSON values. They find it in `Tools.learned`."""
        return {}

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        """One search an example. Work that is better done in a batch belongs here."""
        raise NotImplementedError

    def at_each_budget(self, steps: Sequence[Proposal]) -> dict[int, Proposal]:
        """For a search whose state after N steps is its attack at N. `steps` starts at 0 steps."""
        return {budget: steps[min(budget, len(steps) - 1)] for budget in self.budgets}
