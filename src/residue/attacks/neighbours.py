"""A quiet attack, as other tools make them: a few common words, and a stop at the first flip."""

from collections.abc import Sequence
from itertools import islice

from pydantic import PositiveInt

from residue.attacks.base import Tools
from residue.attacks.saliency import rank_by_gradient
from residue.attacks.search.draft import Draft
from residue.attacks.search.word_swap import Ranking, WordSwap
from residue.text.editable import editable_words
from residue.text.opposites import opposites_in
from residue.text.words import FUNCTION_WORDS, Word

# It looks this many times as far as the candidates that it wants. Further words are unrelated.
REACH = 3


class Neighbours(WordSwap):
    """It ranks words as `saliency` does, and swaps them for those that the victim embeds nearby.

    Opposites lie nearby too, and are left out: they would change the true label. The rest need be
    no synonyms. The attack is there to give detectors varied examples.
    """

    needs_classes = True
    stops_at_flip = True

    synonyms: PositiveInt = 10

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        from residue.victims.text.vocabulary import vocabulary_of

        if not word.plain.isalpha() or word.plain in FUNCTION_WORDS:
            return []
        opposed = opposites_in(tools.wordnet).opposed
        nearest = vocabulary_of(tools.victim).nearest(word.plain, REACH * self.synonyms)
        usable = (new for new in nearest if editable_words(new) and not opposed(word.plain, new))
        return list(islice(usable, self.synonyms))

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        return rank_by_gradient(drafts, tools)
