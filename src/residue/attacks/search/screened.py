"""Let the screen's estimates choose which candidates the victim runs. See docs/method.md."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from residue.attacks.base import Aside, Asking, Estimate, Example, Tools
from residue.attacks.search.target import Swaps, Target
from residue.text.edits import Edit, Question, after_edits, apply_edits

K = {
    "tokens": 80,
    "least": 2,
    "grow": 0.5,
    "stale": 50,
    "worth": 3,
    "ahead": 2,
    "top": 0,
    "again": 1,
    "trust": 0,
}

Candidate = TypeVar("Candidate")


def shortlist_size(tokens: int) -> int:
    return max(K["least"], K["tokens"] // (tokens + 2))


def estimated(
    example: Example, made: Sequence[Edit], edits: Sequence[Edit], tools: Tools
) -> Asking[list[Estimate]]:
    """Of each of `edits` on top of those `made`, all by their places in the original."""
    moved = [after_edits(edit, made) for edit in edits]
    question = Question(apply_edits(example.text, made), example.label, moved)
    return (yield Aside(tools.estimates, question))


def likeliest(
    candidates: Sequence[Candidate], estimates: Sequence[Estimate], size: int
) -> Iterator[list[Candidate]]:
    """Shortlists, best first. A search goes on to the next if a detector allows none of one."""
    order = sorted(range(len(candidates)), key=estimates.__getitem__)
    for start in range(0, len(order), size):
        yield [candidates[at] for at in sorted(order[start : start + size])]


class ScreenedTarget(Target):
    """Ranks by estimates, and runs only a word's likeliest swaps."""

    def __init__(self, exact: Target, tokens: int) -> None:
        super().__init__(exact.example, exact.words, exact.swaps, exact.tools)
        self.tokens, self.tried = tokens, 0
        self._alone: dict[Edit, Estimate] = {}
        self._latest: dict[Edit, tuple[Estimate, int]] = {}  # With the edits that were made then.
        self._expected: list[Swaps] = []

    def foresee(self, edits: Sequence[Edit]) -> Asking[None]:
        if new := [edit for edit in edits if edit not in self._alone]:
            self._alone.update(zip(new, (yield from self._screen(new, ())), strict=True))

    def expect(self, words: Iterable[Swaps]) -> None:
        self._expected = list(filter(None, words))

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        yield from self.foresee(edits)
        return np.array([-self._alone[edit].negated_loss for edit in edits])

    def best_alone(self, swaps: Swaps) -> Asking[float]:
        yield from self.foresee(swaps)
        best = min(map(self._alone.__getitem__, swaps))
        return -np.inf if best.excess else -best.negated_loss

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        size = shortlist_size(self.tokens) + int(K["grow"] * self.tried * 20 / max(20, self.tokens))
        self.tried += 1
        life = max(1, self.tokens // K["stale"])
        age = max(len(self.edits) - self._latest.get(one, (0, -np.inf))[1] for one in swaps)
        if len(swaps) <= size:
            return (yield from super().best(swaps))
        if age == np.inf or (age >= life and len(swaps) > size + K["worth"] + self.tools.victim.screener.rivals - 1):
            later = (
                self._expected[self._expected.index(swaps) + 1 :] if swaps in self._expected else []
            )
            ahead = chain.from_iterable(later[: K["ahead"] * life])
            yield from self._screen([*swaps, *ahead], self.edits)
        for shortlist in likeliest(swaps, [self._latest[swap][0] for swap in swaps], size):
            swap, loss = yield from super().best(tuple(shortlist))
            if loss > -np.inf:
                break
        return swap, loss

    def _screen(self, edits: Sequence[Edit], made: Sequence[Edit]) -> Asking[list[Estimate]]:
        found = yield from estimated(self.example, made, edits, self.tools)
        self._latest |= {edit: (one, len(made)) for edit, one in zip(edits, found, strict=True)}
        return found
