"""Ours: PWWS's synonyms, taken in the order of what each word's best one does alone."""

from collections.abc import Sequence
from itertools import chain

from residue.attacks.base import Tools
from residue.attacks.search.pwws import PWWS
from residue.attacks.search.swapping import Ranking
from residue.attacks.search.target import Target


class Greedy(PWWS):
    def rankings(self, targets: Sequence[Target], tools: Tools) -> list[Ranking]:
        return list(map(_ranking, targets))


def _ranking(target: Target) -> Ranking:
    words, losses = list(filter(None, map(target.swaps, target.words))), {}
    target.foresee(chain.from_iterable(words))
    for swaps in words:
        losses[swaps] = yield from target.best_alone(swaps)
    target.expect(ranked := sorted(words, key=losses.__getitem__, reverse=True))
    yield from ranked
