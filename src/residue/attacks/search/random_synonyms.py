"""A control: swap N words at random places for random synonyms, with no look at the victim."""

import random
from collections.abc import Sequence

from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Proposal, Search, Tools
from residue.core.keyed import keyed_integer
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import Word


class RandomSynonyms(EngineAttack):
    """It draws from the same words and synonyms as `saliency`."""

    adapts = False

    synonyms: PositiveInt = 10

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        words = tools.editable_words(examples)
        return [self._search(*pair, tools) for pair in zip(examples, words, strict=True)]

    def _search(self, example: Example, words: list[Word], tools: Tools) -> Search:
        draw = random.Random(keyed_integer("random_synonyms", tools.seed, example.id))
        words = [word for word in words if tools.wordnet.synonyms(word.text)]
        draw.shuffle(words)
        edits: tuple[Edit, ...] = ()
        steps = [Proposal(edits, queries=0)]
        for word in words[: max(self.budgets)]:
            synonym = draw.choice(tools.wordnet.synonyms(word.text)[: self.synonyms])
            option = (*edits, substitute(word, synonym))
            if not tools.avoiding or (yield [apply_edits(example.text, option)]).allowed[0]:
                edits = option
            steps.append(Proposal(edits, steps[-1].queries + tools.avoiding))
        return self.at_each_budget(steps)
