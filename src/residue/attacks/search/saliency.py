"""Equation 8: swap the N most salient words for synonyms. The paper calls this attack PWWS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Proposal, Search, Tools
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import Word

if TYPE_CHECKING:
    from residue.victims.text import TokenGradients

# A detector rules out many words, so the adaptive form tries up to this many for each edit.
WORDS_AN_EDIT = 3


class Saliency(EngineAttack):
    """It does not stop at the first flip, so the attack at N is a prefix of that at N + 1."""

    synonyms: PositiveInt = 10

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        ranked = by_gradient(examples, tools)
        return [
            self._search(one.text, own, tools) for one, own in zip(examples, ranked, strict=True)
        ]

    def _search(self, text: str, ranked: list[Word], tools: Tools) -> Search:
        words = [word for word in ranked if tools.wordnet.synonyms(word.text)]
        loss = (yield [text]).loss[0]
        edits: tuple[Edit, ...] = ()
        queries, most = 2, max(self.budgets)  # The gradient, and the original's loss.
        steps = [Proposal(edits, queries)]
        for word in words[: most * (WORDS_AN_EDIT if tools.adapting else 1)]:
            synonyms = tools.wordnet.synonyms(word.text)[: self.synonyms]
            options = [(*edits, substitute(word, synonym)) for synonym in synonyms]
            reply = yield [apply_edits(text, option) for option in options]
            best, best_loss = reply.best()
            queries += len(options)
            if best_loss > loss:
                edits, loss = options[best], best_loss
            elif tools.adapting:
                continue
            steps.append(Proposal(edits, queries))
            if len(edits) == most:
                break
        return self.at_each_budget([*steps, Proposal(edits, queries)])


def by_gradient(examples: Sequence[Example], tools: Tools) -> list[list[Word]]:
    gradients = tools.victim.gradients(
        [example.text for example in examples], [example.label for example in examples]
    )
    return list(map(rank_words, tools.editable_words(examples), gradients))


def rank_words(words: list[Word], gradients: "TokenGradients") -> list[Word]:
    """By the norm of the gradient over all their tokens."""
    starts, ends = gradients.spans.T
    squares = gradients.norms.astype(np.float64) ** 2
    return sorted(words, key=lambda word: -squares[(starts < word.end) & (ends > word.start)].sum())
