"""Equation 9: one phrase for all texts, found on training data a word at a time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import Estimate, Example, Flags, Proposal, Search, Tools
from residue.attacks.search.appending import (
    SURVEYED_TEXTS,
    WORDS_RUN,
    AppendingAttack,
    append,
    next_words,
    room,
    with_room,
)
from residue.attacks.search.screened import likeliest
from residue.core.progress import Progress
from residue.text.edits import Edit, Question, apply_edits
from residue.victims.outputs import Outputs

# A word is rejected when the detector flags this share of the texts.
FLAGGED_SHARE = 0.5
INNER_SENTENCE_END = re.compile(r"[.?!](?=\s+\S)")


class UniversalConcatenation(AppendingAttack):
    adapts = False

    texts: PositiveInt | None = 100
    after: Literal["text", "sentences"] = "text"

    def insert(self, text: str, phrase: Sequence[str]) -> tuple[Edit, ...]:
        """One edit for each word of each copy."""
        inner = INNER_SENTENCE_END.finditer(text) if self.after == "sentences" else ()
        ends = [*(found.end() for found in inner), len(text)]
        return tuple(edit for end in ends for edit in append(text[:end], phrase))

    def learn(
        self, examples: Sequence[Example], tools: Tools, flags: Flags | None = None
    ) -> dict[str, Any]:
        """Each word gives the highest mean score, or for classes the highest mean cross-entropy."""
        victim, words = tools.victim, self.common_words(examples, tools)
        if not (examples := with_room(examples, tools)):
            return {"phrase": []}
        texts = [example.text for example in examples[: self.texts]]
        labels = [example.label for example in examples[: self.texts]]
        shortlists = self.shortlists(words, self.survey(examples, words, tools), labels, tools)
        phrase: list[str] = []

        def extended(word: str, count: int) -> Outputs:
            return victim.search(
                [apply_edits(text, self.insert(text, [*phrase, word])) for text in texts[:count]]
            )

        def merit(word: str) -> float:
            # A shortlist stands for a small budget, so a hopeless word is dropped on a few texts.
            if flags and len(shortlists) > 1 and flags(extended(word, SURVEYED_TEXTS)).all():
                return -np.inf
            outputs = extended(word, len(texts))
            if flags and flags(outputs).mean() >= FLAGGED_SHARE:
                return -np.inf
            return mean_loss(outputs.loss(np.array(labels)))

        def mean_loss(loss: np.ndarray) -> float:
            return (loss if victim.is_regression else np.logaddexp(0, loss)).mean()

        def turns(shortlist: list[str]) -> Iterable[list[str]]:
            # The screen estimates one edit at a time, and so only one copy of a word.
            if self.after != "text" or not replace(tools, avoiding=flags is not None).screens:
                return [shortlist]
            questions = []
            for text, label in zip(texts, labels, strict=True):
                longer = apply_edits(text, append(text, phrase))
                questions.append(Question(longer, label, next_words(longer, [], shortlist)))
            estimates = [
                Estimate(max(0, (excess > 0).mean() - FLAGGED_SHARE), -mean_loss(-negated_loss))
                for excess, negated_loss in np.transpose(tools.estimates(questions), (1, 2, 0))
            ]
            return likeliest(shortlist, estimates, WORDS_RUN)

        def next_word() -> str | None:
            for number, shortlist in enumerate(chain.from_iterable(map(turns, shortlists)), 1):
                what = f"word {len(phrase) + 1}, tried from shortlist {number}"
                merits, progress = {}, Progress(what, len(shortlist))
                for word in shortlist:
                    merits[word] = merit(word)
                    progress.advance()
                if max(merits.values(), default=-np.inf) > -np.inf:
                    return max(merits, key=merits.__getitem__)
            return None

        while len(phrase) < max(self.budgets) and (word := next_word()):
            phrase.append(word)
        return {"phrase": phrase}

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        phrase, texts = tools.learned["phrase"], [example.text for example in examples]
        if self.after != "text":  # Its copies push a long text's end out of what the victim reads.
            return [self._search(text, phrase) for text in texts]
        costs = tools.victim.count_tokens([f" {word}" for word in phrase]).cumsum()
        return [
            self._search(text, phrase[: np.count_nonzero(costs <= free)])
            for text, free in zip(texts, room(examples, tools), strict=True)
        ]

    def _search(self, text: str, phrase: list[str]) -> Search:
        yield from ()  # It asks the victim nothing.
        return {budget: Proposal(self.insert(text, phrase[:budget]), 0) for budget in self.budgets}
