"""A quiet attack, as other tools make them: a few common words, and a stop at the first flip."""

from collections.abc import Sequence
from itertools import islice

from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Proposal, Search, Tools
from residue.attacks.search.pwws import SURE_LEAD, _Memo
from residue.attacks.search.saliency import by_gradient
from residue.text.editable import editable_words
from residue.text.edits import Edit, substitute
from residue.text.opposites import opposites_in
from residue.text.words import FUNCTION_WORDS, Word

# It looks this many times as far as the candidates that it wants. Further words are unrelated.
REACH = 3


class Neighbours(EngineAttack):
    """It ranks words as `saliency` does, and swaps them for those that the victim embeds nearby.

    Opposites lie nearby too, and are left out: they would change the true label. The rest need be
    no synonyms. The attack is there to give detectors varied examples.
    """

    needs_classes = True

    synonyms: PositiveInt = 10

    def candidates(self, word: Word, tools: Tools) -> Sequence[str]:
        from residue.victims.vocabulary import vocabulary_of

        if not word.plain.isalpha() or word.plain in FUNCTION_WORDS:
            return []
        opposed = opposites_in(tools.wordnet).opposed
        nearest = vocabulary_of(tools.victim).nearest(word.plain, REACH * self.synonyms)
        usable = (new for new in nearest if editable_words(new) and not opposed(word.plain, new))
        return list(islice(usable, self.synonyms))

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        ranked = by_gradient(examples, tools)
        return [self._search(*pair, tools) for pair in zip(examples, ranked, strict=True)]

    def _search(self, example: Example, ranked: list[Word], tools: Tools) -> Search:
        memo = _Memo(example, SURE_LEAD[tools.victim.search_precision], tools.adapting)
        edits: tuple[Edit, ...] = ()
        loss = (yield from memo.ask([edits])).loss[0]
        fooled = yield from memo.fools(edits)
        steps = [Proposal(edits, memo.queries + 1)]
        for word in ranked:
            if fooled or len(steps) > max(self.budgets):
                break
            if options := [(*edits, substitute(word, new)) for new in self.candidates(word, tools)]:
                best, best_loss = (yield from memo.ask(options)).best()
                if best_loss > loss:
                    edits, loss = options[best], best_loss
                    fooled = yield from memo.fools(edits)
                steps.append(Proposal(edits, memo.queries + 1))
        return self.at_each_budget(steps)
