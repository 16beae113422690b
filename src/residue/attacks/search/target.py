"""One text under attack. All that a search learns of the victim comes through here."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from residue.attacks.base import Aside, Asking, Exactly, Example, Reply, Tools
from residue.text.edits import Edit, Question, after_edits, apply_edits, substitute
from residue.text.words import Word

# By how far a wrong logit must lead, at each precision, for the flip to need no check in float32.
SURE_LEAD = {"float32": 0, "bfloat16": 0.25, "int8": 2}

Swaps = tuple[Edit, ...]  # The alternatives for one word.


class Target:
    """Runs the victim on every candidate."""

    def __init__(
        self,
        example: Example,
        words: list[Word],
        candidates: Callable[[Word], Sequence[str]],
        tools: Tools,
    ) -> None:
        self.example, self.words, self.tools = example, words, tools
        self.edits: tuple[Edit, ...] = ()  # Those kept so far, by their places in the original.
        self.queries = 0
        self.swaps: Callable[[Word], Swaps] = cache(
            lambda word: tuple(dict.fromkeys(substitute(word, new) for new in candidates(word)))
        )
        self._known: dict[str, tuple[np.ndarray, float, bool]] = {}

    def loss(self) -> Asking[float]:
        """Of the text as edited so far."""
        return (yield from self._ask([self.edits])).loss[0]

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        """For ranking words: the loss with each as the original's only edit."""
        return (yield from self._ask([[edit] for edit in edits])).loss

    def best_alone(self, swaps: Swaps) -> Asking[float]:
        """For ranking words: the highest of those losses that is allowed, or else -inf."""
        return (yield from self._ask([[swap] for swap in swaps])).best()[1]

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        """The swap that does most on top of `edits`, and its loss: -inf if none is allowed."""
        at, loss = (yield from self._ask([(*self.edits, swap) for swap in swaps])).best()
        return swaps[at], loss

    def foresee(self, edits: Sequence[Edit]) -> Asking[None]:
        """A hint that `alone` may be asked about these. One screen then serves them all."""
        yield from ()

    def expect(self, words: Sequence[Word]) -> None:
        """A hint that `best` will be asked about these words' `swaps`, in this order."""

    def is_fooled(self) -> Asking[bool]:
        """To stop at a flip that is only rounding would be to fail, so a close one is checked."""
        [logits], label = (yield from self._ask([self.edits])).logits, int(self.example.label)
        sure_lead = SURE_LEAD[self.tools.victim.search_precision]
        if logits.argmax() != label and logits.max() - logits[label] < sure_lead:
            [logits] = (yield Exactly([apply_edits(self.example.text, self.edits)])).logits
            self.queries += 1
        return bool(logits.argmax() != label)

    def _ask(self, options: Sequence[Sequence[Edit]]) -> Asking[Reply]:
        """Sends the victim only the texts that it has not yet seen."""
        texts = [apply_edits(self.example.text, option) for option in options]
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            reply = yield new
            self.queries += len(new)
            rows = zip(reply.logits, reply.loss, reply.allowed, strict=True)
            self._known.update(zip(new, rows, strict=True))
        return Reply(*map(np.array, zip(*(self._known[text] for text in texts), strict=True)))


K = dict(tokens=80, least=2, grow=0.5, stale=50, worth=3, ahead=2, top=0)


class ScreenedTarget(Target):
    """Takes the screen's estimates for ranking, and runs only a word's likeliest swaps."""

    def start(self, tokens: int) -> None:
        self.tokens, self.tried = tokens, 0
        self._alone: dict[Edit, float] = {}
        self._estimates: dict[
            Edit, tuple[float, int]
        ] = {}  # With the number of edits made by then.
        self._expected: list[Word] = []

    def foresee(self, edits: Sequence[Edit]) -> Asking[None]:
        if new := [edit for edit in edits if edit not in self._alone]:
            self._alone.update(zip(new, (yield from self._screen(new, ())), strict=True))

    def expect(self, words: Sequence[Word]) -> None:
        self._expected = list(words)

    def alone(self, edits: Sequence[Edit]) -> Asking[np.ndarray]:
        yield from self.foresee(edits)
        return np.array([self._alone[edit] for edit in edits])

    def best_alone(self, swaps: Swaps) -> Asking[float]:
        return (yield from self.alone(swaps)).max()

    def best(self, swaps: Swaps) -> Asking[tuple[Edit, float]]:
        size = int(max(K["least"], K["tokens"] / self.tokens) + K["grow"] * self.tried)
        self.tried += 1
        life = max(1, self.tokens // K["stale"])
        age = max(len(self.edits) - self._estimates.get(one, (0, -np.inf))[1] for one in swaps)
        if (len(swaps) > size + K["worth"] and age >= life) or (
            len(swaps) > size and age == np.inf
        ):
            later = [word for word in self._expected if word.start != swaps[0].start]
            self._expected = later = (
                later[[w.start for w in self._expected].index(swaps[0].start) :]
                if len(later) < len(self._expected)
                else later
            )
            ahead = chain.from_iterable(map(self.swaps, later[: K["ahead"] * life]))
            yield from self._screen([*swaps, *ahead], self.edits)
        if len(swaps) <= size:
            return (yield from super().best(swaps))
        ranked = sorted(swaps, key=lambda swap: -self._estimates[swap][0])
        for start in range(0, len(ranked), size):
            swap, loss = yield from super().best(tuple(ranked[start : start + size]))
            if loss > -np.inf:
                break
        return swap, loss

    def _screen(self, edits: Sequence[Edit], made: Sequence[Edit]) -> Asking[np.ndarray]:
        moved = [after_edits(edit, made) for edit in edits]
        question = Question(apply_edits(self.example.text, made), self.example.label, moved)
        found = (yield Aside(self.tools.estimates, question))[1:]
        self._estimates |= {edit: (one, len(made)) for edit, one in zip(edits, found, strict=True)}
        return found
