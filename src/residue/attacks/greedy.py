"""Ours: PWWS's synonyms, taken in the order of what each word's best one does alone."""

from collections.abc import Sequence
from itertools import chain

from residue.attacks.base import Tools
from residue.attacks.pwws import PWWS
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking


class Greedy(PWWS):
    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return list(map(_ranking, drafts))


def _ranking(draft: Draft) -> Ranking:
    words, losses = list(filter(None, map(draft.swaps, draft.words))), {}
    draft.foresee(chain.from_iterable(words))
    for swaps in words:
        losses[swaps] = yield from draft.best_alone(swaps)
    draft.expect(ranked := sorted(words, key=losses.__getitem__, reverse=True))
    yield from ranked
