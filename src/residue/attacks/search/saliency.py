"""Equation 8: swap the N most salient words for synonyms. The paper calls this attack PWWS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import Tools
from residue.attacks.search.swapping import Ranking, WordSwap
from residue.attacks.search.target import Target
from residue.text.words import Word

if TYPE_CHECKING:
    from residue.victims.text import TokenGradients


class Saliency(WordSwap):
    synonyms: PositiveInt = 10

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        return tools.wordnet.synonyms(word.text)[: self.synonyms]

    def rankings(self, targets: Sequence[Target], tools: Tools) -> list[Ranking]:
        return rank_by_gradient(targets, tools)

    def words_an_edit(self, tools: Tools) -> float:
        return 3 if tools.adapting else 1  # A detector rules out many words.


def rank_by_gradient(targets: Sequence[Target], tools: Tools) -> list[Ranking]:
    """By the norm of the loss gradient over all of a word's tokens."""
    gradients = tools.victim.gradients(
        [target.example.text for target in targets], [target.example.label for target in targets]
    )
    for target in targets:
        target.queries += 1
    return list(map(_ranking, targets, gradients))


def word_saliencies(words: Sequence[Word], gradients: "TokenGradients") -> dict[Word, float]:
    """The squared norm of the gradient over all of each word's tokens."""
    starts, ends = gradients.spans.T
    squares = gradients.norms.astype(np.float64) ** 2
    return {word: squares[(starts < word.end) & (ends > word.start)].sum() for word in words}


def _ranking(target: Target, gradients: "TokenGradients") -> Ranking:
    saliency = word_saliencies(target.words, gradients)
    ranked = sorted(target.words, key=saliency.__getitem__, reverse=True)
    target.expect(map(target.swaps, ranked))
    for word in ranked:
        yield target.swaps(word)
