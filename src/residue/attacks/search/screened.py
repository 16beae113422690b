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
LONG_TOKENS = 80  # From here on, one swap moves a text little, and is estimated well.
PASSES_A_SCREEN = 2  # What a screen costs, besides a backward pass for each rival class.
WORDS_AHEAD = 5  # A screen takes in at least so many of the words to come.
SETTLED_LOSS = 2  # A text is well past its flip from this loss on, or far from it below minus this.
# On a long text, a gain as small as this is estimated about as well as int8 would measure it.
SMALL_GAIN = 0.25
CAUTION = 3  # Unrun swaps might have done this many times what was estimated.
NARROW_MISS = -3  # A search that fails above this loss may succeed with the words in another order.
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
        self._is_long = tokens >= LONG_TOKENS
        self._foreseen: list[Edit] = []
        self._alone: dict[Edit, Estimate] = {}
        # An edit's newest estimate, with its gain, and the number of edits that were made then.
        self._latest: dict[Edit, tuple[Estimate, float, int]] = {}
        # Of a text that was not run: its loss, and how much of that is only estimated.
        self._believed: dict[tuple[Edit, ...], tuple[float, float]] = {}
        self._is_plain = self.tools.guide is None and not self.tools.victim.is_regression
        self._runs_all = False
        self._expected: Iterator[Swaps] = iter(())

    def again(self, loss: float) -> Draft:
        """To start over with, after it has run out of words at this loss. It runs every swap.

        The estimates can miss one swap that flips a sure answer. Only after a narrow miss is it
        worth ranking the words exactly too, which costs as much again.
        """
        new = Draft(self.example, self.words, self.swaps, self.tools)
        if loss < NARROW_MISS:
            new = ScreenedDraft(new, self._tokens, self._stops)
            new._alone, new._runs_all = self._alone, True
        new.queries, new._known, new._heard = self.queries, self._known, self._heard
        return new

    def loss(self) -> Asking[float]:
        if self.edits in self._believed:
            return self._believed[self.edits][0]
        return (yield from super().loss())

    def foresee(self, edits: Iterable[Edit]) -> None:
        self._foreseen += edits

    def expect(self, words: Iterable[Swaps]) -> None:
        self._expected = filter(None, words)

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        if len(edits) <= 2 * self._screen_cost and not self._is_long:
            return (yield from super().alone(edits))
        return -np.array([one.negated_loss for one in (yield from self._estimated_alone(edits))])

    def best_alone(self, swaps: Swaps, may_decide: bool = False) -> Asking[float]:
        if may_decide and not self._is_long:
            return (yield from super().best_alone(swaps))
        best = min((yield from self._estimated_alone(swaps)))
        return -np.inf if best.excess else -best.negated_loss

    def is_fooled(self) -> Asking[bool]:
        return self.edits not in self._believed and (yield from super().is_fooled())

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        next(self._expected, None)
        if self._runs_all:
            return (yield from super().best(swaps))
        is_won = yield from self._is_won()
        size, trusts = self._shortlist_size(is_won), (yield from self._trusts(0))
        self._tried += 1
        if not trusts and self._are_few(swaps, size):
            return (yield from super().best(swaps))
        if self._wants_screen(swaps, size, is_won, trusts):
            self._expected, later = tee(self._expected)
            ahead = chain.from_iterable(islice(later, max(WORDS_AHEAD, 2 * self._life)))
            yield from self._screen([*swaps, *ahead], self.edits)
        estimates, gains, _ = zip(*map(self._latest.__getitem__, swaps), strict=True)
        if (yield from self._trusts(max(gains))):
            swap, loss = swaps[np.argmax(gains)], (yield from self.loss()) + max(gains)
            self._believed[*self.edits, swap] = loss, self._unchecked + max(gains)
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
        if is_won:
            return 1
        size = max(1 + self._stops, round(math.sqrt(SHORTLIST_TOKENS / (self._tokens + 2))))
        return size + GROWTH * self._tried // max(GROWTH_TOKENS, self._tokens)

    def _is_won(self) -> Asking[bool]:
        """Whether the text is well past its flip."""
        return self._is_plain and not self._stops and (yield from self.loss()) > SETTLED_LOSS

    def _trusts(self, gain: float) -> Asking[bool]:
        """Whether to take a swap of this estimated gain unrun: in a long text, far from a flip."""
        if not (self._is_long and self._is_plain):
            return False
        checked = (yield from self.loss()) - self._unchecked
        is_far = checked + CAUTION * (self._unchecked + gain) < -SETTLED_LOSS
        return (is_far and gain < SMALL_GAIN) or (yield from self._is_won())

    @property
    def _unchecked(self) -> float:
        """How much of the text's loss is only estimated."""
        return self._believed.get(self.edits, (0, 0))[1]

    def _are_few(self, swaps: Swaps, size: int) -> bool:
        """Whether to run them all. A search that may end at once cannot spread a screen's cost."""
        texts = (apply_edits(self.example.text, (*self.edits, swap)) for swap in swaps)
        unrun = sum(text not in self._known for text in texts)
        pays_alone = self._stops and not self._is_long and swaps[0] not in self._latest
        return unrun <= size + pays_alone * self._screen_cost

    def _wants_screen(self, swaps: Swaps, size: int, is_won: bool, trusts: bool) -> bool:
        if not all(swap in self._latest for swap in swaps):
            return True
        age = len(self.edits) - self._latest[swaps[0]][2]
        if trusts:
            return age >= max(self._life, self._screen_cost)
        # A search that stops at the flip may never gain from the new estimates.
        is_worth_it = len(swaps) > size + (1 + self._stops) * self._screen_cost
        return age >= self._life and is_worth_it and not is_won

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
            self._believed[made] = -own.negated_loss, 0
            if self._stops and -own.negated_loss > -SETTLED_LOSS:  # It may have flipped unseen.
                del self._believed[made]
