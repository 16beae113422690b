"""What TextFooler and BAE share: words in order of what deleting them does, until a flip."""

import math
import sys
from collections.abc import Sequence

import pandas as pd
from pydantic import Field, InstanceOf

from residue.attacks.base import Asking, Example, Proposal, Search, Tools
from residue.attacks.records import SCHEMA
from residue.attacks.search.constrained_draft import ConstrainedDraft, ScreenedConstrainedDraft
from residue.attacks.search.constraints import Constraints
from residue.attacks.search.draft import Draft, Swaps
from residue.attacks.search.runner import run_attack
from residue.attacks.search.word_swap import Ranking, WordSwap
from residue.text.diffs import make_record
from residue.text.edits import Edit
from residue.text.words import Word

NO_LIMIT = sys.maxsize


class RecipeSearch(WordSwap):
    """It holds its models, so it is built in a job and not from the config."""

    needs_classes = True
    stops_at_flip = True

    budgets: list[int] = Field([NO_LIMIT])
    constraints: InstanceOf[Constraints]
    max_queries: int | None
    confidence: float = 0

    @property
    def goal(self) -> float:
        return self.confidence

    def may_edit(self, word: Word) -> bool:
        return word.text not in self.constraints.grammar.stop_words

    def offers(self, draft: Draft, word: Word) -> Asking[Swaps]:
        """A word's edits when its turn has come, before any constraint."""
        raise NotImplementedError

    def run(self, examples: Sequence[Example], tools: Tools) -> pd.DataFrame:
        """One record an example, with no budget, just as TextAttack's worker would give it."""
        found = run_attack(self, examples, tools)
        records = [
            make_record(example.id, example.text, text, queries)
            for example, text, queries in zip(examples, found.text, found.queries, strict=True)
        ]
        return pd.DataFrame(records, columns=SCHEMA.names)

    def words_an_edit(self, tools: Tools) -> float:
        return math.inf

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        kind = ScreenedConstrainedDraft if tools.screens else ConstrainedDraft
        rules = tools, self.constraints, self.max_queries
        return [
            self._all_or_nothing(kind(example, words, *rules), tools)
            for example, words in zip(examples, tools.editable_words(examples), strict=True)
        ]

    def _all_or_nothing(self, draft: ConstrainedDraft, tools: Tools) -> Search:
        yield from self._search(draft, self._ranking(draft), tools)
        return {NO_LIMIT: Proposal(draft.edits if draft.fooled else (), draft.queries)}

    def _ranking(self, draft: ConstrainedDraft) -> Ranking:
        words = list(filter(self.may_edit, draft.words))
        if not words or draft.queries >= draft.max_queries:
            return
        deletions = [_deletion(draft.example.text, word) for word in words]
        losses = yield from draft.deletion_losses(deletions)
        for at in sorted(range(len(losses)), key=lambda at: -losses[at]):
            if draft.queries >= draft.max_queries:
                return
            yield (yield from self.offers(draft, words[at]))


def _deletion(text: str, word: Word) -> Edit:
    """With the space before it, or after it if there is none before."""
    if text[: word.start].endswith(" "):
        return Edit(word.start - 1, word.end, "")
    return Edit(word.start, word.end + text.startswith(" ", word.end), "")
