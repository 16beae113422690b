"""A quiet attack, as other tools make them: a few common words, and a stop at the first flip."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Proposal, Search, Tools
from residue.attacks.search.saliency import by_gradient
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import FUNCTION_WORDS, Word

if TYPE_CHECKING:
    from residue.victims.vocabulary import Vocabulary


class Neighbours(EngineAttack):
    """It ranks words as `saliency` does, and swaps them for those that the victim embeds nearby.

    Such a word may change the meaning. The attack is there to give detectors varied examples.
    """

    needs_classes = True

    synonyms: PositiveInt = 10

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        from residue.victims.vocabulary import vocabulary_of

        vocabulary = vocabulary_of(tools.victim)
        return [
            self._search(example, ranked, vocabulary, tools.adapting)
            for example, ranked in zip(examples, by_gradient(examples, tools), strict=True)
        ]

    def _search(
        self, example: Example, ranked: list[Word], vocabulary: "Vocabulary", adapting: bool
    ) -> Search:
        words = [w for w in ranked if w.plain.isalpha() and w.plain not in FUNCTION_WORDS]
        reply = yield [example.text]
        loss, logits = reply.loss[0], reply.logits[0]
        edits: tuple[Edit, ...] = ()
        steps = [Proposal(edits, queries=2)]
        for word in words[: max(self.budgets)]:
            if logits.argmax() != example.label and not adapting:
                break
            nearby = vocabulary.nearest(word.plain, self.synonyms)
            options = [(*edits, substitute(word, other)) for other in nearby]
            reply = yield [apply_edits(example.text, option) for option in options]
            best, best_loss = reply.best()
            if best_loss > loss:
                edits, loss, logits = options[best], best_loss, reply.logits[best]
            steps.append(Proposal(edits, steps[-1].queries + len(options)))
        return self.at_each_budget(steps)
