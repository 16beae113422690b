"""Equation 8: swap the N most salient words for synonyms. The paper calls this attack PWWS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import Tools
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking, WordSwap
from residue.text.words import Word

if TYPE_CHECKING:
    from residue.victims.text.victim import TokenGradients


class Saliency(WordSwap):
    synonyms: PositiveInt = 10

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        return tools.wordnet.synonyms(word.text)[: self.synonyms]

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return rank_by_gradient(drafts, tools)

    def words_an_edit(self, tools: Tools) -> float:
        return 3 if tools.adapting else 1  # A detector rules out many words.


def rank_by_gradient(drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
    """By the norm of the loss gradient over all of a word's tokens."""
    gradients = tools.victim.gradients(
        [draft.example.text for draft in drafts], [draft.example.label for draft in drafts]
    )
    for draft in drafts:
        draft.queries += 1
    return list(map(_ranking, drafts, gradients))


def word_saliencies(words: Sequence[Word], gradients: "TokenGradients") -> dict[Word, float]:
    """The squared norm of the gradient over all of each word's tokens."""
    starts, ends = gradients.spans.T
    squares = gradients.norms.astype(np.float64) ** 2
    return {word: squares[(starts < word.end) & (ends > word.start)].sum() for word in words}


def _ranking(draft: Draft, gradients: "TokenGradients") -> Ranking:
    saliency = word_saliencies(draft.words, gradients)
    ranked = sorted(draft.words, key=saliency.__getitem__, reverse=True)
    draft.expect(map(draft.swaps, ranked))
    for word in ranked:
        yield draft.swaps(word)
