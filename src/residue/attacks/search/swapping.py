"""The one greedy search behind every attack that swaps words.

An attack says which words it offers in place of a word, how it ranks a text's words, and when it
stops. The search takes the words in turn, and keeps a word's best swap if that raises the loss.
"""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np

from residue.attacks.base import EngineAttack, Exactly, Example, Proposal, Reply, Search, Tools
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import Word

# By how far a wrong logit must lead, at each precision, for the flip to need no check in float32.
SURE_LEAD = {"float32": 0, "bfloat16": 0.25, "int8": 2}

T = TypeVar("T")
# Part of a search: it yields texts, is sent the victim's reply, and returns what it found out.
Asking = Generator[list[str], Reply, T]
Swaps = tuple[Edit, ...]  # The alternatives for one word.
# Yields each word's swaps in its turn. It may ask the victim on the way, through the target.
Ranking = Generator[Swaps | list[str], Reply, None]


class Target:
    """One text under attack. All that a search learns of the victim comes through here."""

    def __init__(
        self,
        example: Example,
        words: list[Word],
        candidates: Callable[[Word], Sequence[str]],
        sure_lead: float,
    ) -> None:
        self.example, self.words = example, words
        self.queries = 0
        self._candidates, self._sure_lead = candidates, sure_lead
        self._known: dict[str, tuple[np.ndarray, float, bool]] = {}

    def swaps(self, word: Word) -> Swaps:
        return tuple(dict.fromkeys(substitute(word, new) for new in self._candidates(word)))

    def losses(self, options: Sequence[Sequence[Edit]]) -> Asking[np.ndarray]:
        return (yield from self._ask(options)).loss

    def best(self, swaps: Swaps, edits: Sequence[Edit] = ()) -> Asking[tuple[Edit, float]]:
        """The swap that does most on top of `edits`, and its loss: -inf if none is allowed."""
        at, loss = (yield from self._ask([(*edits, swap) for swap in swaps])).best()
        return swaps[at], loss

    def fooled_by(self, edits: Sequence[Edit]) -> Asking[bool]:
        """To stop at a flip that is only rounding would be to fail, so a close one is checked."""
        [logits], label = (yield from self._ask([edits])).logits, int(self.example.label)
        if logits.argmax() != label and logits.max() - logits[label] < self._sure_lead:
            [logits] = (yield Exactly([apply_edits(self.example.text, edits)])).logits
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


class WordSwap(EngineAttack):
    """The attack at N is a prefix of that at N + 1, so one search gives every budget."""

    stops_at_flip: ClassVar[bool] = False

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        """What may stand in its place, in lower case. A word with none is passed over."""
        raise NotImplementedError

    def rankings(self, targets: Sequence[Target], tools: Tools) -> list[Ranking]:
        """One a target. Work that is better done in a batch belongs here."""
        raise NotImplementedError

    def words_an_edit(self, tools: Tools) -> float:
        """How many words it may try for each edit. At 1, a word that fails uses up an edit."""
        return 1

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        candidates = partial(self.candidates, tools=tools)
        targets = [
            Target(example, words, candidates, SURE_LEAD[tools.victim.search_precision])
            for example, words in zip(examples, tools.editable_words(examples), strict=True)
        ]
        rankings = self.rankings(targets, tools)
        return [self._search(*pair, tools) for pair in zip(targets, rankings, strict=True)]

    def _search(self, target: Target, ranking: Ranking, tools: Tools) -> Search:
        most, words_an_edit = max(self.budgets), self.words_an_edit(tools)
        stops = self.stops_at_flip and not tools.adapting
        edits: tuple[Edit, ...] = ()
        # An attack that takes no notice of the loss keeps any swap that is allowed.
        loss = (yield from target.losses([edits]))[0] if self.adapts else -np.inf
        fooled = stops and (yield from target.fooled_by(edits))
        steps: list[Proposal] = []
        tried = 0
        while not fooled and len(steps) < most and tried < most * words_an_edit:
            if not (swaps := (yield from _next_swaps(ranking))):
                break
            tried += 1
            asks = self.adapts or tools.avoiding
            swap, new_loss = (yield from target.best(swaps, edits)) if asks else (swaps[0], 0)
            if kept := new_loss > loss:
                edits, loss = (*edits, swap), new_loss if self.adapts else loss
                fooled = stops and (yield from target.fooled_by(edits))
            if kept or words_an_edit == 1:
                steps.append(Proposal(edits, target.queries))
        found, last = dict(enumerate(steps, 1)), Proposal(edits, target.queries)
        return {budget: found.get(budget, last) for budget in self.budgets}


def _next_swaps(ranking: Ranking) -> Asking[Swaps]:
    """Those of the next word that has any, with the ranking's own questions passed on."""
    try:
        step = next(ranking)
        while isinstance(step, list) or not step:
            step = ranking.send((yield step)) if isinstance(step, list) else next(ranking)
    except StopIteration:
        return ()
    return step
