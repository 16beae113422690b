"""A text under attack by a recipe, whose constraints cost as much to check as the victim to run."""

import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, takewhile

import numpy as np

from residue.attacks.base import Asking, Example, Tools
from residue.attacks.search.constraints import Constraints
from residue.attacks.search.draft import Draft, Swaps
from residue.attacks.search.screened import estimated
from residue.text.edits import Edit
from residue.text.words import Word

# These attacks often fail by one word, and the screen errs most on a short text. So the victim
# runs on as many of a word's swaps as fill this many tokens.
SHORTLIST_TOKENS, SHORTEST_LIST = 400, 3
SCREEN_COST = 3  # In runs of the victim on the text.
PATIENCE = 8


class ConstrainedDraft(Draft):
    """Checks every swap of a word, and runs the victim on all that pass."""

    def __init__(
        self,
        example: Example,
        words: list[Word],
        tools: Tools,
        constraints: Constraints,
        max_queries: int | None,
    ) -> None:
        super().__init__(example, words, lambda _: (), tools)  # The attack has the swaps.
        self.constraints, self.max_queries = constraints, max_queries or sys.maxsize
        self.fooled = False
        self._embeddings: dict[str, np.ndarray] = {}

    def is_fooled(self) -> Asking[bool]:
        self.fooled = yield from super().is_fooled()
        return self.fooled

    def deletion_losses(self, deletions: Sequence[Edit]) -> Asking[list[float]]:
        """For ranking words. If the queries run out, there are fewer losses than deletions."""
        return list((yield from self.alone(self._affordable(deletions))))

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        """Of several that fool the victim, it takes the one that changes the meaning least."""
        similarity = yield from self._shortlist(swaps)
        if not (run := self._affordable(list(similarity))):
            return swaps[0], -np.inf
        reply = yield from self._ask([(*self.edits, swap) for swap in run])
        order = np.argsort(-reply.loss, kind="stable")
        fooling = takewhile(lambda at: self.fools(reply.logits[at]), order)
        chosen = max(fooling, key=lambda at: similarity[run[at]], default=order[0])
        return run[chosen], reply.loss[order[0]]

    def _shortlist(self, swaps: Swaps) -> Asking[dict[Edit, float]]:
        """Those to run the victim on, each with its similarity."""
        return (yield from self._similar(filter(self._is_grammatical, swaps)))

    def _is_grammatical(self, swap: Edit) -> bool:
        return self.constraints.is_grammatical(self.example.text, self.edits, swap)

    def _similar(self, swaps: Iterable[Edit]) -> Asking[dict[Edit, float]]:
        text, swaps, least = self.example.text, list(swaps), self.constraints.least_similarity
        found = yield from self.constraints.similarities(text, self.edits, swaps, self._embeddings)
        return {swap: one for swap, one in zip(swaps, found, strict=True) if one >= least}

    def _affordable(self, edits: Sequence[Edit]) -> Sequence[Edit]:
        return edits[: max(0, self.max_queries - self.queries)]


class ScreenedConstrainedDraft(ConstrainedDraft):
    """Spares the encoder the swaps that are unlikely to pass, and the victim the weak ones."""

    def deletion_losses(self, deletions: Sequence[Edit]) -> Asking[list[float]]:
        if not self._is_worth_screening(deletions):
            return (yield from super().deletion_losses(deletions))
        found = yield from estimated(self.example, (), deletions, self.tools)
        return [-one.negated_loss for one in found]

    def _shortlist(self, swaps: Swaps) -> Asking[dict[Edit, float]]:
        insertions = [swap for swap in swaps if swap.start == swap.end]
        replacing = yield from self._nearest([swap for swap in swaps if swap.start < swap.end])
        if not self._is_worth_screening(left := [*replacing, *insertions]):
            return (yield from self._similar(left))
        estimates = yield from estimated(self.example, self.edits, left, self.tools)
        ranked = (left[at] for at in sorted(range(len(left)), key=estimates.__getitem__))
        passed: dict[Edit, float] = {}
        while some := list(islice(ranked, self._size - len(passed))):
            passed |= yield from self._similar(some)
        return passed

    def _nearest(self, swaps: Sequence[Edit]) -> Asking[list[Edit]]:
        """Those of one word that pass, tried from the nearest on until `PATIENCE` in a row fail."""
        if not swaps:
            return []
        old = self.example.text[swaps[0].start : swaps[0].end]
        distances = self.constraints.encoder.word_distances(old, [swap.new for swap in swaps])
        ranked = filter(
            self._is_grammatical, (swaps[at] for at in distances.argsort(kind="stable"))
        )
        passed: list[Edit] = []
        failed = 0
        while some := list(islice(ranked, PATIENCE - failed)):
            passed += (similar := (yield from self._similar(some)))
            for swap in some:
                failed = 0 if swap in similar else failed + 1
        return passed

    def _is_worth_screening(self, edits: Sequence[Edit]) -> bool:
        return len(edits) > self._size + SCREEN_COST

    @cached_property
    def _size(self) -> int:
        [tokens] = self.tools.victim.count_tokens([self.example.text])
        return max(SHORTEST_LIST, SHORTLIST_TOKENS // int(tokens + 2))
