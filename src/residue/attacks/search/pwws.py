"""Probability weighted word saliency (Ren et al. 2019), as TextAttack's PWWSRen2019 defines it."""

import heapq
import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from residue.attacks.base import Tools
from residue.attacks.search.swapping import Ranking, WordSwap
from residue.attacks.search.target import Target
from residue.text.edits import Edit
from residue.text.words import FUNCTION_WORDS, Word

UNKNOWN = "[UNK]"


class PWWS(WordSwap):
    needs_classes = True
    stops_at_flip = True

    stop_words: list[str] = FUNCTION_WORDS

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        """One that differs only in case is kept: it changes nothing, but it counts in ranking."""
        if word.plain in map(str.lower, self.stop_words):
            return []
        return [name.lower() for name in tools.wordnet.one_word_lemmas(word.text)]

    def rankings(self, targets: Sequence[Target], tools: Tools) -> list[Ranking]:
        return list(map(_ranking, targets))

    def words_an_edit(self, tools: Tools) -> float:
        return math.inf


def _ranking(target: Target) -> Ranking:
    """A word ranks by its saliency weight times its best synonym's score, which is at most 1.

    So the weight bounds the rank, and the synonyms need scoring only if the word could be next.
    The weights are a softmax, whose denominator changes no order.
    """
    if not (swaps := [own for own in map(target.swaps, target.words) if own]):
        return
    blanked = [Edit(own[0].start, own[0].end, UNKNOWN) for own in swaps]
    target.foresee(chain.from_iterable(swaps))
    blanks = yield from target.alone(blanked)
    queue = [(-np.exp(_score(loss)), at, False) for at, loss in enumerate(blanks)]
    heapq.heapify(queue)
    while queue:
        rank, at, is_ranked = heapq.heappop(queue)
        if is_ranked:
            yield swaps[at]
        else:
            loss = yield from target.best_alone(swaps[at], may_decide=blanks[at] > 0)
            heapq.heappush(queue, (rank * _score(loss), at, True))


def _score(loss: float) -> float:
    """TextAttack's score, the probability of any other class, from the log-odds."""
    return float(np.exp(-np.logaddexp(0, -loss)))
