"""A control: swap N words at random places for random synonyms, with no look at the victim."""

import random
from collections.abc import Sequence

from residue.attacks.base import Tools
from residue.attacks.saliency import Saliency
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking
from residue.core.keyed import keyed_integer


class RandomSynonyms(Saliency):
    """It draws from the same words and synonyms as `saliency`."""

    adapts = False
    can_screen = False

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return [_ranking(draft, tools.seed) for draft in drafts]


def _ranking(draft: Draft, seed: int) -> Ranking:
    draw = random.Random(keyed_integer("random_synonyms", seed, draft.example.id))
    swaps = [own for own in map(draft.swaps, draft.words) if own]
    draw.shuffle(swaps)
    for own in swaps:
        yield (draw.choice(own),)
