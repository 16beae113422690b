"""A control: swap N words at random places for random synonyms, with no look at the victim."""

import random
from collections.abc import Sequence

from residue.attacks.base import Tools
from residue.attacks.search.saliency import Saliency
from residue.attacks.search.swapping import Ranking, Trial
from residue.core.keyed import keyed_integer


class RandomSynonyms(Saliency):
    """It draws from the same words and synonyms as `saliency`."""

    adapts = False

    def rankings(self, trials: Sequence[Trial], tools: Tools) -> list[Ranking]:
        return [_ranking(trial, tools.seed) for trial in trials]


def _ranking(trial: Trial, seed: int) -> Ranking:
    draw = random.Random(keyed_integer("random_synonyms", seed, trial.example.id))
    swaps = [own for own in map(trial.swaps, trial.words) if own]
    draw.shuffle(swaps)
    for own in swaps:
        yield (draw.choice(own),)
