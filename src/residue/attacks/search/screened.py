"""Let the screen's estimates choose which candidates the victim runs. See docs/method.md."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from typing import TypeVar

import numpy as np

from residue.attacks.base import Aside, Asking, Estimate, Example, Tools
from residue.attacks.search.draft import Draft, Swaps
from residue.text.edits import Edit, Question, after_edits, apply_edits

SHORTLIST_TOKENS = 240  # A shortlist's size is the square root of this over the text's tokens.
GROWTH, GROWTH_TOKENS = 10, 20  # A shortlist gains one for each tenth of the tokens tried as words.
TOKENS_AN_EDIT = 40  # An estimate is stale after one edit for so many of the text's tokens.
PASSES_A_SCREEN = 2  # What a screen costs, besides a backward pass for each rival class.
WORDS_AHEAD = 5  # A screen takes in at least so many of the words to come.
FEW_EDITS = 16  # To rank the words of a short text, so many are run and not estimated.
SETTLED_LOSS = 2
NOTHING = Edit(0, 0, "")

Candidate = TypeVar("Candidate")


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


class ScreenedDraft(Draft):
    """Ranks by estimates, and runs only a word's likeliest swaps."""

    def __init__(self, exact: Draft, tokens: int, stops_at_flip: bool) -> None:
        super().__init__(exact.example, exact.words, exact.swaps, exact.tools)
        self._tokens, self._stops, self._tried = tokens, stops_at_flip, 0
        self._life = max(1, tokens // TOKENS_AN_EDIT)  # The edits after which an estimate is stale.
        self._is_long = self._life > 1
        self._foreseen: list[Edit] = []
        self._alone: dict[Edit, Estimate] = {}
        # An edit's newest estimate, with its gain, and the number of edits that were made then.
        self._latest: dict[Edit, tuple[Estimate, float, int]] = {}
        self._believed: dict[tuple[Edit, ...], float] = {}  # Losses of texts that were not run.
        self._expected: Iterator[Swaps] = iter(())

    def loss(self) -> Asking[float]:
        if self.edits in self._believed:
            return self._believed[self.edits]
        return (yield from super().loss())

    def foresee(self, edits: Iterable[Edit]) -> None:
        self._foreseen += edits

    def expect(self, words: Iterable[Swaps]) -> None:
        self._expected = filter(None, words)

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        if len(edits) <= FEW_EDITS and not self._is_long:
            return (yield from super().alone(edits))
        return -np.array([one.negated_loss for one in (yield from self._estimated_alone(edits))])

    def best_alone(self, swaps: Swaps, may_decide: bool = False) -> Asking[float]:
        if may_decide and not self._is_long:
            return (yield from super().best_alone(swaps))
        best = min((yield from self._estimated_alone(swaps)))
        return -np.inf if best.excess else -best.negated_loss

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        next(self._expected, None)
        is_won = yield from self._is_won()
        size, is_settled = self._shortlist_size(is_won), is_won and self._is_long
        self._tried += 1
        if not is_settled and self._are_few(swaps, size):
            return (yield from super().best(swaps))
        if self._wants_screen(swaps, size, is_won):
            self._expected, later = tee(self._expected)
            ahead = chain.from_iterable(islice(later, max(WORDS_AHEAD, self._life)))
            yield from self._screen([*swaps, *ahead], self.edits)
        estimates, gains, _ = zip(*map(self._latest.__getitem__, swaps), strict=True)
        if self._is_long and (yield from self._is_won()):
            swap, loss = swaps[np.argmax(gains)], (yield from self.loss()) + max(gains)
            self._believed[*self.edits, swap] = loss
            return swap, loss
        for shortlist in likeliest(swaps, estimates, size):
            swap, loss = yield from super().best(tuple(shortlist))
            if loss > -np.inf:
                break
        return swap, loss

    def _shortlist_size(self, is_won: bool) -> int:
        """A short text is cheap to run and hard to estimate, and one that resists needs more.

        An attack that stops at the flip is judged by its edits, so each must do much.
        """
        size = max(1 + self._stops, round(math.sqrt(SHORTLIST_TOKENS / (self._tokens + 2))))
        return size if is_won else size + GROWTH * self._tried // max(GROWTH_TOKENS, self._tokens)

    def _is_won(self) -> Asking[bool]:
        """Whether the text is well past its flip. A long one is then settled: no swap is run."""
        is_plain = self.tools.guide is None and not self.tools.victim.is_regression
        return is_plain and not self._stops and (yield from self.loss()) > SETTLED_LOSS

    def _are_few(self, swaps: Swaps, size: int) -> bool:
        """Whether to run them all. A search that may end at once cannot spread a screen's cost."""
        texts = (apply_edits(self.example.text, (*self.edits, swap)) for swap in swaps)
        unrun = sum(text not in self._known for text in texts)
        pays_alone = self._stops and not self._is_long and swaps[0] not in self._latest
        return unrun <= size + pays_alone * self._screen_cost

    def _wants_screen(self, swaps: Swaps, size: int, is_won: bool) -> bool:
        if not all(swap in self._latest for swap in swaps):
            return True
        is_stale = len(self.edits) - self._latest[swaps[0]][2] >= self._life
        return is_stale and (self._is_long if is_won else len(swaps) > size + self._screen_cost)

    @property
    def _screen_cost(self) -> int:
        assert self.tools.victim.screener
        return PASSES_A_SCREEN + self.tools.victim.screener.rivals

    def _estimated_alone(self, edits: Sequence[Edit]) -> Asking[list[Estimate]]:
        if not all(edit in self._alone for edit in edits):
            new = [
                one for one in dict.fromkeys([*edits, *self._foreseen]) if one not in self._alone
            ]
            yield from self._screen(new, ())
            self._alone |= {edit: self._latest[edit][0] for edit in new}
        return [self._alone[edit] for edit in edits]

    def _screen(self, edits: Sequence[Edit], made: tuple[Edit, ...]) -> Asking[None]:
        own, *found = yield from estimated(self.example, made, [NOTHING, *edits], self.tools)
        for edit, one in zip(edits, found, strict=True):
            self._latest[edit] = one, own.negated_loss - one.negated_loss, len(made)
        if made in self._believed:
            self._believed[made] = -own.negated_loss
