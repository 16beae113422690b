"""How like the texts that a detector was fitted on a text is, by its words alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from residue.text import lexicon
from residue.text.words import all_words

FOLDS = 5
UNFAMILIAR = 0.1  # The share of such texts that lie below the bar.


@dataclass(frozen=True)
class Familiarity:
    # By the checksum of a word: the logarithm of how much commoner it is there than in books.
    weights: dict[int, float]
    bar: float = 0

    def __call__(self, text: str) -> float:
        """The mean weight of its words."""
        weights = [self.weights.get(crc32(word.encode()), 0) for word in _words(text)]
        return sum(weights) / max(1, len(weights))

    def leads(self, sentences: Sequence[str]) -> dict[str, float]:
        """How clearly each is more like its texts than like the other sentences."""
        words = list(map(_words, sentences))
        others = _weigh(words)
        return {
            one: (self(one) - others(one)) * len(own) ** 0.5
            for one, own in zip(sentences, words, strict=True)
        }

    @staticmethod
    def learn(texts: Sequence[str]) -> "Familiarity":
        """The bar comes from texts that are each judged by the weights of the others."""
        words, scores = list(map(_words, texts)), list[float]()
        for fold in range(FOLDS):
            others = _weigh([own for at, own in enumerate(words) if at % FOLDS != fold])
            scores += map(others, texts[fold::FOLDS])
        return replace(_weigh(words), bar=float(np.quantile(scores, UNFAMILIAR)))

    @staticmethod
    def of(state: Mapping[str, np.ndarray]) -> "Familiarity":
        pairs = zip(
            *(state[f"familiar.{key}"].tolist() for key in ("words", "weights")), strict=True
        )
        return Familiarity(dict(pairs), state["familiar.bar"].item())

    @property
    def state(self) -> dict[str, np.ndarray]:
        words = sorted(self.weights)  # In the order of the texts, they would spell those out.
        return {
            "familiar.words": np.array(words, np.int64),
            "familiar.weights": np.array([self.weights[word] for word in words], float),
            "familiar.bar": np.array([self.bar]),
        }


def _words(text: str) -> list[str]:
    return [part for word in all_words(text) for part in word.text.lower().split("-")]


def _weigh(texts: Sequence[list[str]]) -> Familiarity:
    """Only dictionary words that several texts have count, so no one text leaves a trace."""
    counts = Counter(word for own in texts for word in own)
    spread = Counter(word for own in texts for word in set(own))
    chance = counts.total() / 10**lexicon.ALL_WORDS
    return Familiarity(
        {
            crc32(word.encode()): np.log1p((count - 1) / chance / 10 ** lexicon.frequency(word))
            for word, count in counts.items()
            if spread[word] > 1 and lexicon.is_word(word)
        }
    )
