"""Probability weighted word saliency (Ren et al. 2019), as TextAttack's PWWSRen2019 defines it."""

import heapq
import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from residue.attacks.base import Tools
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking, WordSwap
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

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return list(map(_ranking, drafts))

    def words_an_edit(self, tools: Tools) -> float:
        return math.inf


def _ranking(draft: Draft) -> Ranking:
    """A word ranks by its saliency weight times its best synonym's score, which is at most 1.

    So the weight bounds the rank, and the synonyms need scoring only if the word could be next.
    The weights are a softmax, whose denominator changes no order.
    """
    if not (swaps := [own for own in map(draft.swaps, draft.words) if own]):
        return
    blanked = [Edit(own[0].start, own[0].end, UNKNOWN) for own in swaps]
    draft.foresee(chain.from_iterable(swaps))
    blanks = yield from draft.alone(blanked)
    queue = [(-np.exp(_score(loss)), at, False) for at, loss in enumerate(blanks)]
    heapq.heapify(queue)
    while queue:
        rank, at, is_ranked = heapq.heappop(queue)
        if is_ranked:
            yield swaps[at]
        else:
            loss = yield from draft.best_alone(swaps[at], may_decide=blanks[at] > 0)
            heapq.heappush(queue, (rank * _score(loss), at, True))


def _score(loss: float) -> float:
    """TextAttack's score, the probability of any other class, from the log-odds."""
    return float(np.exp(-np.logaddexp(0, -loss)))
