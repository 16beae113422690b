"""Equation 9, text by text: append N words, each the one that raises the loss most."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from residue.attacks.base import Asking, Example, Flags, Proposal, Search, Tools
from residue.attacks.search.appending import WORDS_RUN, AppendingAttack, append, next_words, room
from residue.attacks.search.screened import estimated, likeliest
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
            label: self.shortlists(words, shifts, [label], tools)
            for label in {example.label for example in examples}
        }
        return [
            self._search(example, shortlists[example.label], costs, free, tools)
            for example, free in zip(examples, frees, strict=True)
        ]

    def _search(
        self,
        example: Example,
        shortlists: list[list[str]],
        costs: dict[str, int],
        free: int,
        tools: Tools,
    ) -> Search:
        """A word is a candidate only while the victim would read all of its tokens."""
        text, queries = example.text, 0
        phrase: list[str] = []

        def next_word() -> Asking[str | None]:
            nonlocal queries
            made = append(text, phrase)
            for shortlist in shortlists:
                turns: Iterable[list[str]] = [words := [w for w in shortlist if costs[w] <= free]]
                if words and tools.screens:
                    edits = next_words(text, phrase, words)
                    estimates = yield from estimated(example, made, edits, tools)
                    turns = likeliest(words, estimates, WORDS_RUN)
                for words in filter(None, turns):
                    edits = next_words(text, phrase, words)
                    reply = yield [apply_edits(text, [*made, edit]) for edit in edits]
                    queries += len(words)
                    if reply.allowed.any():
                        return words[reply.best()[0]]
            return None

        steps = [Proposal((), queries=0)]
        for _ in range(max(self.budgets)):
            if word := (yield from next_word()):
                phrase.append(word)
                free -= costs[word]
            steps.append(Proposal(append(text, phrase), queries))
            if not word:
                break
        return self.at_each_budget(steps)
