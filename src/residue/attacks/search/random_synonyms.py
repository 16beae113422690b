"""A control: swap N words at random places for random synonyms, with no look at the victim."""

import random
from collections.abc import Sequence

from residue.attacks.base import Tools
from residue.attacks.search.saliency import Saliency
from residue.attacks.search.swapping import Ranking
from residue.attacks.search.target import Target
from residue.core.keyed import keyed_integer


class RandomSynonyms(Saliency):
    """It draws from the same words and synonyms as `saliency`."""

    adapts = False
    can_screen = False

    def rankings(self, targets: Sequence[Target], tools: Tools) -> list[Ranking]:
        return [_ranking(target, tools.seed) for target in targets]


def _ranking(target: Target, seed: int) -> Ranking:
    draw = random.Random(keyed_integer("random_synonyms", seed, target.example.id))
    swaps = [own for own in map(target.swaps, target.words) if own]
    draw.shuffle(swaps)
    for own in swaps:
        yield (draw.choice(own),)
