"""What both forms of Equation 9 share: the words to choose from, and how one is appended."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Tools
from residue.core.progress import Progress
from residue.text.edits import Edit, Question, apply_edits
from residue.victims.outputs import Outputs

SURVEYED_TEXTS = 4
WORDS_RUN = 5  # Of those that the screen has estimated, for each word of the phrase.


class AppendingAttack(EngineAttack):
    learns = True
    can_screen = True

    vocabulary: PositiveInt = 2000
    shortlist: PositiveInt | None = 50

    @property
    def appended_words(self) -> int:
        return max(self.budgets)

    def common_words(self, examples: Sequence[Example], tools: Tools) -> list[str]:
        """The commonest editable words without a hyphen, in lower case. Ties go by the alphabet."""
        counts = Counter(word.plain for words in tools.editable_words(examples) for word in words)
        ranked = sorted(filter(str.isalpha, counts), key=lambda word: (-counts[word], word))
        return ranked[: self.vocabulary]

    def survey(self, examples: Sequence[Example], words: list[str], tools: Tools) -> np.ndarray:
        """How each word at the end of a few texts moves the logits: [words, logits].

        A confident victim's gradient says too little of that, so it is screened or run.
        """
        texts = [example.text for example in with_room(examples, tools)[:SURVEYED_TEXTS]]
        if not texts or len(words[: self.shortlist]) == len(words):
            return np.zeros((len(words), 1))
        logits, progress = [], Progress("texts surveyed", len(texts))
        for text in texts:
            edits = next_words(text, [], words)
            if tools.search == "screened" and (screener := tools.victim.screener):
                logits.append(screener.logits([Question(text, 0, edits)])[0][1:])
            else:
                logits.append(
                    tools.victim.search([apply_edits(text, [one]) for one in edits]).logits
                )
            progress.advance()
        means = np.mean(logits, axis=0)
        return means - means.mean(axis=0)

    def shortlists(
        self, words: list[str], shifts: np.ndarray, labels: list[float], tools: Tools
    ) -> list[list[str]]:
        """All words in lists, from those whose shifts most raise the loss on these labels.

        A search goes on to the next list when it can use no word of one. The strongest words are
        those that a detector sees best, so stopping at them would flatter it.
        """
        if self.shortlist is None or not shifts.any():
            return [words]
        shifted = Outputs(np.empty((len(words), 0)), shifts, tools.victim.multi_label)
        gains = np.mean([shifted.loss(label) for label in labels], axis=0)
        ranked = np.argsort(-gains, kind="stable")
        return [
            [words[at] for at in np.sort(ranked[start : start + self.shortlist])]
            for start in range(0, len(words), self.shortlist)
        ]


def room(examples: Sequence[Example], tools: Tools) -> np.ndarray:
    """How many appended tokens the victim would read. One that cuts on the left makes room."""
    cuts_left = tools.victim.tokenizer.truncation_side == "left"
    return tools.victim.free_tokens(["" if cuts_left else one.text for one in examples])


def with_room(examples: Sequence[Example], tools: Tools) -> list[Example]:
    """Those that can show what an appended word does."""
    return list(compress(examples, room(examples, tools)))


def next_words(text: str, phrase: Sequence[str], words: Sequence[str]) -> list[Edit]:
    """Each word as the one that follows `phrase`."""
    return [append(text, [*phrase, word])[-1] for word in words]


def append(text: str, words: Sequence[str]) -> tuple[Edit, ...]:
    """One edit a word, each set off by a space unless there is one already."""
    spaced = not text or text[-1].isspace()
    return tuple(
        Edit(len(text), len(text), word if spaced and not place else f" {word}")
        for place, word in enumerate(words)
    )
