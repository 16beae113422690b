"""Equation 9, text by text: append N words, each the one that raises the loss most."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from residue.attacks.base import Example, Flags, Proposal, Search, Tools
from residue.attacks.search.appending import AppendingAttack, append, room
from residue.text.edits import apply_edits


class Concatenation(AppendingAttack):
    def learn(
        self, examples: Sequence[Example], tools: Tools, flags: Flags | None = None
    ) -> dict[str, Any]:
        words = self.common_words(examples, tools)
        return {"words": words, "shifts": self.survey(examples, words, tools).tolist()}

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        victim, words = tools.victim, tools.learned["words"]
        shifts = np.array(tools.learned["shifts"])
        costs = dict(zip(words, victim.count_tokens([f" {word}" for word in words]), strict=True))
        frees = room(examples, tools)
        shortlists = {
            label: self.shortlists(words, shifts, [label])
            for label in {example.label for example in examples}
        }
        return [
            self._search(example.text, shortlists[example.label], costs, free)
            for example, free in zip(examples, frees, strict=True)
        ]

    def _search(
        self, text: str, shortlists: list[list[str]], costs: dict[str, int], free: int
    ) -> Search:
        """A word is a candidate only while the victim would read all of its tokens."""
        phrase: list[str] = []
        steps, queries = [Proposal((), queries=0)], 0
        for length in range(1, max(self.budgets) + 1):
            for shortlist in shortlists:
                if not (words := [word for word in shortlist if costs[word] <= free]):
                    continue
                reply = yield [apply_edits(text, append(text, [*phrase, word])) for word in words]
                queries += len(words)
                if reply.allowed.any():
                    phrase.append(words[reply.best()[0]])
                    free -= costs[phrase[-1]]
                    break
            steps.append(Proposal(append(text, phrase), queries))
            if len(phrase) < length:
                break
        return self.at_each_budget(steps)
