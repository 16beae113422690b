"""Attacks on a word's letters. Each ranks words as `saliency` does, and stops at the first flip."""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random
from typing import ClassVar

from pydantic import PositiveInt

from residue.attacks.base import Tools
from residue.attacks.saliency import rank_by_gradient
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking, WordSwap
from residue.core.keyed import keyed_integer
from residue.text import disguises
from residue.text.words import Word

SHORTEST_WORD = 3


class _Characters(WordSwap):
    needs_classes = True
    stops_at_flip = True
    can_screen = False  # The screen reads only the first few of such a word's many tokens.
    ways: ClassVar[tuple[disguises.Disguise, ...]]

    forms: PositiveInt = 5

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        if len(word.plain) < SHORTEST_WORD:
            return []
        draw = Random(keyed_integer("characters", tools.seed, word.plain))
        forms = (way(word.plain, draw) for way in islice(cycle(self.ways), self.forms))
        return [form for form in forms if form != word.plain]

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return rank_by_gradient(drafts, tools)

    def words_an_edit(self, tools: Tools) -> float:
        return 2


class Typos(_Characters):
    ways = (disguises.typo,)


class Spaced(_Characters):
    ways = (disguises.spaced,)


class Leet(_Characters):
    ways = (disguises.leet,)


class FullWidth(_Characters):
    ways = (disguises.full_width,)


class LookAlikes(_Characters):
    ways = (disguises.look_alike,)


class Invisible(_Characters):
    ways = (disguises.invisible,)


class Disguises(_Characters):
    """The last five together."""

    ways = disguises.DISGUISES
