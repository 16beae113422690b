"""TextFooler (Jin et al. 2019): a word's neighbours in the counter-fitted vectors."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from residue.attacks.base import Tools
from residue.attacks.search.constrained_swap import ConstrainedSwap
from residue.text.words import Word


class TextFooler(ConstrainedSwap):
    needs_neighbours = True
    offers_ahead = True

    similarity: float = Field(0.878, ge=-1, le=1)  # The recipe allows an angle of 0.5 radians.

    @property
    def departures(self) -> list[str]:
        return ["8 neighbours in place of 50", "NLTK's stop words", *super().departures]

    def may_edit(self, word: Word, tools: Tools) -> bool:
        return bool(tools.neighbours.get(word.plain))

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        return [near for near in tools.neighbours[word.plain] if near != word.plain]


class TextFoolerConfident(TextFooler):
    """It goes on until the victim is sure of a wrong class (Yin et al. 2022)."""

    unchanged: Literal[False] = False
    confidence: float = Field(0.9, gt=0, lt=1)

    @property
    def goal(self) -> float:
        return self.confidence
