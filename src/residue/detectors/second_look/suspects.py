"""What the probe makes of a text's words in the first pass."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from residue.detectors.second_look.first_pass import Glance
from residue.text.words import Word

WORDS_A_SUSPECT = 7
NO_WORDS = -10.0  # The oddness of a text that has none.
LIKELY_ODDS = 1.2  # Even odds, as the probe learns from under a third of the unedited words.


@dataclass(frozen=True)
class Suspects:
    glance: Glance
    odds: np.ndarray  # For each word, the log-odds that an attacker put it there.
    usual_words: int  # Few of the texts that the detector was fitted on have more.
    usual_count: int = 4  # Of the suspects.
    margin_weight: float = 1.2  # A logit less of margin counts as so much more oddness.

    @property
    def excess(self) -> float:
        """The logarithm of how many times too long it is, or else 0."""
        return math.log(max(1, len(self.odds) / self.usual_words))

    @property
    def oddness(self) -> float:
        """A soft maximum over the words. An unusual length adds nothing to it."""
        return float(np.logaddexp.reduce(self.odds, initial=NO_WORDS) - self.excess)

    @property
    def doubt(self) -> float:
        """The first pass's score, which decides whether there is a second."""
        return self.oddness - self.margin_weight * self.glance.margin

    @cached_property
    def ranks(self) -> np.ndarray:
        """Of the suspects, the likeliest first: a few, or more if a long text has many."""
        count = len(self.odds)
        fewest = min(self.usual_count, max(1, count // 2))
        wanted = np.clip((self.odds > 0).sum(), fewest, max(fewest, count // WORDS_A_SUSPECT))
        return np.argsort(-self.odds, kind="stable")[:wanted]

    @property
    def words(self) -> list[Word]:
        return [self.glance.words[at] for at in self.ranks]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Of the likeliest, and of any others that are more likely edits than not."""
        count = max(1, (self.odds > LIKELY_ODDS).sum())
        return [(word.start, word.end) for word in self.words[:count]]
