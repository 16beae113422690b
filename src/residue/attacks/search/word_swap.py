"""The one greedy search behind every attack that swaps words.

An attack says which words it offers in place of a word, how it ranks a text's words, and when it
stops. The search takes the words in turn, and keeps a word's best swap if that raises the loss.
"""

from collections.abc import Generator, Sequence
from functools import cache
from inspect import GEN_CLOSED, getgeneratorstate
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from residue.attacks.base import (
    Aside,
    Asking,
    EngineAttack,
    Example,
    Proposal,
    Search,
    Tools,
    exceeds,
)
from residue.attacks.search.draft import Draft, Swaps
from residue.attacks.search.screened import ScreenedDraft
from residue.text.edits import substitute
from residue.text.words import Word

# Yields each word's swaps in its turn. It may ask questions on the way, as a search does.
Ranking = Generator[Swaps | list[str] | Aside, Any, None]


class WordSwap(EngineAttack):
    """The attack at N is a prefix of that at N + 1, so one search gives every budget."""

    can_screen = True
    stops_at_flip: ClassVar[bool] = False

    @property
    def goal(self) -> float:
        """For one that stops at the flip: how likely the wrong class must be."""
        return 0

    @property
    def all_or_nothing(self) -> bool:
        """Whether a text that is not fooled within a budget is left as it was."""
        return bool(self.goal)

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        """What may stand in its place, in lower case. A word with none is passed over."""
        raise NotImplementedError

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        """One a draft. Work that is better done in a batch belongs here."""
        raise NotImplementedError

    def words_an_edit(self, tools: Tools) -> float:
        """How many words it may try for each edit. At 1, a word that fails uses up an edit."""
        return 1

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        def swaps(word: Word) -> Swaps:
            new = self.candidates(word, tools)
            return tuple(dict.fromkeys(substitute(word, one) for one in new))

        drafts = [
            Draft(example, words, cache(swaps), tools)
            for example, words in zip(examples, tools.editable_words(examples), strict=True)
        ]
        if self.search_kind(tools) == "exact":
            return list(map(self._search, drafts, self.rankings(drafts, tools), repeat(tools)))
        lengths = tools.victim.count_tokens([example.text for example in examples])
        screened = list(map(ScreenedDraft, drafts, lengths, repeat(self.stops_at_flip)))
        rankings = self.rankings(screened, tools)
        return list(map(self._screened_search, screened, rankings, repeat(tools)))

    def _screened_search(self, draft: ScreenedDraft, ranking: Ranking, tools: Tools) -> Search:
        """If it runs out of words before a flip, a second search has the budgets that are left."""
        found = yield from self._search(draft, ranking, tools)
        if not self.stops_at_flip or tools.adapting or getgeneratorstate(ranking) != GEN_CLOSED:
            return found
        second, last = draft.again((yield from draft.loss())), found[max(found)]
        again = yield from self._search(second, self.rankings([second], tools)[0], tools)
        # A budget that the first search used up would have ended it there.
        left = (budget for budget in found if found[budget] is last and budget > len(draft.edits))
        return found | {budget: again[budget] for budget in left}

    def _search(self, draft: Draft, ranking: Ranking, tools: Tools) -> Search:
        most, words_an_edit = max(self.limits), self.words_an_edit(tools)
        stops, draft.goal = self.stops_at_flip and not tools.adapting, self.goal
        if self.adapts:
            yield from draft.loss()
        fooled = stops and (yield from draft.is_fooled())
        steps: list[Proposal] = []
        tried = 0
        while not fooled and len(steps) < most and tried < most * words_an_edit:
            if not (swaps := (yield from _next_swaps(ranking))):
                break
            tried += 1
            asks = self.adapts or tools.avoiding
            swap, new_loss = (yield from draft.best(swaps)) if asks else (swaps[0], 0)
            # An attack that takes no notice of the loss keeps any swap that is allowed.
            if kept := exceeds(new_loss, (yield from draft.loss()) if self.adapts else -np.inf):
                draft.edits = (*draft.edits, swap)
            fooled = stops and (yield from draft.is_fooled())
            if kept or words_an_edit == 1:
                steps.append(Proposal(draft.edits, draft.queries))
        found, last = dict(enumerate(steps, 1)), Proposal(draft.edits, draft.queries)
        if stops and self.all_or_nothing:
            found = {at: Proposal((), found[at].queries) for at in range(1, len(steps)) if fooled}
            last = last if fooled else Proposal((), draft.queries)
        return {budget: found.get(budget, last) for budget in self.limits}


def _next_swaps(ranking: Ranking) -> Asking[Swaps]:
    """Those of the next word that has any, with the ranking's own questions passed on."""
    try:
        step = next(ranking)
        while not (isinstance(step, tuple) and step):
            step = next(ranking) if isinstance(step, tuple) else ranking.send((yield step))
    except StopIteration:
        return ()
    return step
