"""What both forms of Equation 9 share: the words to choose from, and how one is appended."""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import EngineAttack
from residue.attacks.edits import Edit, count_words


class AppendingAttack(EngineAttack):
    learns = True

    vocabulary: PositiveInt = 2000
    shortlist: PositiveInt | None = 50

    @property
    def appended_words(self) -> int:
        return max(self.budgets)

    def common_words(self, texts: Iterable[str]) -> list[str]:
        """The commonest alphabetic words, in lower case. Ties go by the alphabet."""
        counts = count_words(texts)
        ranked = sorted(filter(str.isalpha, counts), key=lambda word: (-counts[word], word))
        return ranked[: self.vocabulary]

    def shortlisted(self, gains: np.ndarray) -> np.ndarray:
        """The places of the words with the highest gains, in the vocabulary's order."""
        return np.sort(np.argsort(-gains, kind="stable")[: self.shortlist])


def append(text: str, words: Sequence[str]) -> tuple[Edit, ...]:
    """One edit a word, each set off by a space unless there is one already."""
    spaced = not text or text[-1].isspace()
    return tuple(
        Edit(len(text), len(text), word if spaced and not place else f" {word}")
        for place, word in enumerate(words)
    )
