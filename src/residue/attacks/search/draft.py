"""One text under attack. All that a search learns of the victim comes through here."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from residue.attacks.base import Aside, Asking, Exactly, Example, Reply, Tools
from residue.text.edits import Edit, apply_edits
from residue.text.words import Word
from residue.victims.outputs import Outputs

# By how far a wrong logit must lead, at each precision, for the flip to need no check in float32.
SURE_LEAD = {"float32": 0, "bfloat16": 0.25, "int8": 2}

Swaps = tuple[Edit, ...]  # The alternatives for one word.


class Draft:
    """Runs the victim on every candidate."""

    def __init__(
        self, example: Example, words: list[Word], swaps: Callable[[Word], Swaps], tools: Tools
    ) -> None:
        self.example, self.words, self.swaps, self.tools = example, words, swaps, tools
        self.edits: tuple[Edit, ...] = ()  # Those kept so far, by their places in the original.
        self.queries = 0
        self.max_queries: int | None = None  # Past these, a text is not run and not allowed.
        # Of the next swaps to the text, if the attack measures that.
        self.similarity: dict[Edit, float] = {}
        self.goal = 0.0  # The least probability that a wrong class must have, besides the highest.
        self._known: dict[str, tuple[np.ndarray, float, bool]] = {}
        self._heard: dict[tuple[Callable, str], Any] = {}

    @property
    def is_spent(self) -> bool:
        return self.queries >= (self.max_queries or math.inf)

    def consult(self, model: Callable, texts: Sequence[str]) -> Asking[list[Any]]:
        """Another model's answer for each text. It is asked about none twice."""
        if new := [text for text in dict.fromkeys(texts) if (model, text) not in self._heard]:
            for text, answer in zip(new, (yield Aside(model, new)), strict=True):
                self._heard[model, text] = answer
        return [self._heard[model, text] for text in texts]

    def loss(self) -> Asking[float]:
        """Of the text as edited so far."""
        return (yield from self._ask([self.edits])).loss[0]

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        """For ranking words: the loss with each as the original's only edit."""
        return (yield from self._ask([[edit] for edit in edits])).loss

    def best_alone(self, swaps: Swaps, may_decide: bool = False) -> Asking[float]:
        """The highest of those losses that is allowed, or else -inf.

        `may_decide` is a hint that the answer may well spare the ranking all other questions.
        """
        return (yield from self._ask([[swap] for swap in swaps])).best()[1]

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        """The swap that does most on top of `edits`, and its loss: -inf if none is allowed.

        Of several that fool the victim, it is the one with the highest `similarity`.
        """
        reply = yield from self._ask([(*self.edits, swap) for swap in swaps])
        at, loss = reply.best()
        if self.similarity and not self.tools.adapting:
            order = (one for one in (-reply.loss).argsort(kind="stable") if reply.allowed[one])
            fooling = takewhile(lambda one: self.fools(reply.logits[one]), order)
            at = max(fooling, key=lambda one: self.similarity[swaps[one]], default=at)
        return swaps[at], loss

    def foresee(self, edits: Iterable[Edit]) -> None:
        """A hint that `best_alone` may be asked about these. One screen then serves them all."""

    def expect(self, words: Iterable[Swaps]) -> None:
        """A hint that `best` will be asked about these, in this order."""

    def is_fooled(self) -> Asking[bool]:
        """To stop at a flip that is only rounding would be to fail, so a close one is checked."""
        [logits] = (yield from self._ask([self.edits])).logits
        if (
            self.fools(logits)
            and self._lead(logits) < SURE_LEAD[self.tools.victim.search_precision]
        ):
            reply = yield Exactly([text := apply_edits(self.example.text, self.edits)])
            [logits], self.queries = reply.logits, self.queries + 1
            # The next swap has to beat the true loss, and not one that rounding has raised.
            self._known[text] = logits, reply.loss[0], self._known[text][2]
        return self.fools(logits)

    def fools(self, logits: np.ndarray) -> bool:
        return self._lead(logits) > 0

    def _lead(self, logits: np.ndarray) -> float:
        """By how many logits the likeliest wrong answer passes the label, and the goal."""
        outputs = Outputs(np.empty((1, 0)), logits[None], self.tools.victim.multi_label)
        lead = float(outputs.leads(self.example.label).max())
        if not self.goal:
            return lead
        odds = lead if outputs.multi_label else -outputs.loss(outputs.predictions).item()
        return min(lead, odds - math.log(self.goal / (1 - self.goal)))

    def _ask(self, options: Sequence[Sequence[Edit]]) -> Asking[Reply]:
        """Sends the victim only the texts that it has not yet seen."""
        texts = [apply_edits(self.example.text, option) for option in options]
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        if self.max_queries and (unrun := new[max(0, self.max_queries - self.queries) :]):
            logits, *_ = self._known[self.example.text]
            self._known |= dict.fromkeys(unrun, (logits, -np.inf, False))
            new = new[: -len(unrun)]
        if new:
            reply = yield new
            self.queries += len(new)
            rows = zip(reply.logits, reply.loss, reply.allowed, strict=True)
            self._known.update(zip(new, rows, strict=True))
        return Reply(*map(np.array, zip(*(self._known[text] for text in texts), strict=True)))
