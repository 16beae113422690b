"""TextFooler (Jin et al. 2019): a word's neighbours in the counter-fitted vectors."""

from pydantic import InstanceOf

from residue.attacks.base import Asking
from residue.attacks.search.constrained_swap import RecipeSearch
from residue.attacks.search.draft import Draft, Swaps
from residue.text.edits import substitute
from residue.text.words import Word


class TextFoolerSearch(RecipeSearch):
    neighbours: InstanceOf[dict]

    def may_edit(self, word: Word) -> bool:
        return super().may_edit(word) and bool(self.neighbours.get(word.plain))

    def offers(self, draft: Draft, word: Word) -> Asking[Swaps]:
        yield from ()
        others = (near for near in self.neighbours[word.plain] if near != word.plain)
        return tuple(dict.fromkeys(substitute(word, near) for near in others))
