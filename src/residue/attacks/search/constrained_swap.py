"""What TextFooler and BAE share: words in order of what deleting them does, until a flip."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from residue.attacks.base import Asking, Tools
from residue.attacks.search.constraints import Constraints, checkers
from residue.attacks.search.draft import Draft, Swaps
from residue.attacks.search.word_swap import Ranking, WordSwap
from residue.core.names import short_name
from residue.text.edits import Edit
from residue.text.words import Word


class ConstrainedSwap(WordSwap):
    """A PyTorch encoder stands in for the published attack's Universal Sentence Encoder."""

    needs_classes = True
    needs_grammar = True
    stops_at_flip = True
    # Whether part of speech and similarity are checked against the original, or the last step.
    tags_original: ClassVar[bool] = True
    compares_original: ClassVar[bool] = False
    # Whether a word's candidates are known before its turn, so that several share a screen.
    offers_ahead: ClassVar[bool] = False

    budgets: list[PositiveInt] = Field([])
    max_queries: int | None = Field(None, ge=2)
    unchanged: bool = False  # Then `registry.attack_spec` gives TextAttack's recipe in its place.
    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    similarity: float = Field(ge=-1, le=1)

    @model_validator(mode="before")
    @classmethod
    def _names_no_engine(cls, given: Any) -> Any:
        if "engine" in given:
            raise ValueError("delete `engine` (`unchanged: true` runs TextAttack's own recipe)")
        return given

    @model_validator(mode="after")
    def _a_recipe_has_no_budget(self) -> Self:
        if self.unchanged and self.budgets:
            raise ValueError("an unchanged recipe takes no budgets")
        return self

    @property
    def models(self) -> dict[str, str]:
        return {"encoder": self.encoder}

    @property
    def departures(self) -> list[str]:
        return [f"{short_name(self.encoder)} at cosine {self.similarity:g} in place of USE"]

    @property
    def variant(self) -> str:
        limit = [f"at most {self.max_queries} queries"] if self.max_queries else []
        return ", ".join([*self.departures, *limit])

    @property
    def all_or_nothing(self) -> bool:
        return True

    def may_edit(self, word: Word, tools: Tools) -> bool:
        return True

    def offers(self, draft: Draft, word: Word) -> Asking[Swaps]:
        """A word's edits when its turn has come, before any constraint."""
        yield from ()
        return draft.swaps(word)

    def words_an_edit(self, tools: Tools) -> float:
        return math.inf

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        grammar, encoder = checkers(tools.nltk_data, tools.models["encoder"], tools.victim)
        rules = grammar, encoder, self.similarity, self.tags_original, self.compares_original
        for draft in drafts:
            draft.max_queries = self.max_queries
        return [self._ranking(draft, Constraints(draft, *rules)) for draft in drafts]

    def _ranking(self, draft: Draft, constraints: Constraints) -> Ranking:
        words = [
            word
            for word in draft.words
            if word.text not in constraints.grammar.stop_words and self.may_edit(word, draft.tools)
        ]
        if not words or draft.is_spent:
            return
        losses = yield from draft.alone([_deletion(draft.example.text, word) for word in words])
        ranked = [words[at] for at in (-losses).argsort(kind="stable")]
        for turn, word in enumerate(ranked):
            if draft.is_spent:
                return
            draft.similarity = yield from constraints.passing((yield from self.offers(draft, word)))
            if self.offers_ahead:
                draft.expect(map(draft.swaps, islice(ranked, turn, None)))
            yield tuple(draft.similarity)


def _deletion(text: str, word: Word) -> Edit:
    """With the space before it, or after it if there is none before."""
    if text[: word.start].endswith(" "):
        return Edit(word.start - 1, word.end, "")
    return Edit(word.start, word.end + text.startswith(" ", word.end), "")
