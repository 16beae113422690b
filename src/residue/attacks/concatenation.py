"""Equation 9, text by text: append N words, each the one that raises the loss most."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from residue.attacks.appending import AppendingAttack, append
from residue.attacks.base import Example, Flags, Proposal, Search, Tools
from residue.attacks.edits import apply_edits


class Concatenation(AppendingAttack):
    def learn(
        self, examples: Sequence[Example], tools: Tools, flags: Flags | None = None
    ) -> dict[str, Any]:
        return {"words": self.common_words(example.text for example in examples)}

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        victim, words = tools.victim, tools.learned["words"]
        texts = [example.text for example in examples]
        costs = victim.count_tokens([f" {word}" for word in words])
        gains = np.zeros((len(texts), len(words)))
        if self.shortlist and words:
            gains = victim.appending_gains(texts, [example.label for example in examples], words)
        return [
            self._search(text, {words[at]: costs[at] for at in self.shortlisted(own)}, free)
            for text, own, free in zip(texts, gains, victim.free_tokens(texts), strict=True)
        ]

    def _search(self, text: str, costs: dict[str, int], free: int) -> Search:
        """A word is a candidate only while the victim would read all of its tokens."""
        phrase: list[str] = []
        steps = [Proposal((), queries=int(bool(self.shortlist)))]
        while len(phrase) < max(self.budgets):
            words = [word for word, cost in costs.items() if cost <= free]
            if not words:
                break
            reply = yield [apply_edits(text, append(text, [*phrase, word])) for word in words]
            if not reply.allowed.any():
                steps.append(Proposal(steps[-1].edits, steps[-1].queries + len(words)))
                break
            phrase.append(words[reply.best()[0]])
            free -= costs[phrase[-1]]
            steps.append(Proposal(append(text, phrase), steps[-1].queries + len(words)))
        return self.at_each_budget(steps)
