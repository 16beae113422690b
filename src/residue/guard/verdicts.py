"""From texts to verdicts. A fit sets its threshold by the same path that scans take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.detectors.deep_residue import DeepResidue, Reading
from residue.tables.source import quote
from residue.victims.batching import runs

if TYPE_CHECKING:
    from residue.victims.text import TextVictim

DECIMALS = 4
# Enough for texts of like length to share batches. Each of their tokens is in memory meanwhile.
TEXTS_TOGETHER, CHARACTERS_TOGETHER = 512, 250_000


@dataclass(frozen=True)
class Verdict:
    prediction: str
    score: float  # Higher means attacked.
    flagged: bool
    suspect_words: list[str]  # The likeliest edits first. Empty unless flagged.
    truncated: bool  # Whether the prediction is from a part of the text. The score is from all.
    suspect_spans: list[tuple[int, int]]  # Where each suspect word starts and ends.


@dataclass(frozen=True)
class Judge:
    victim: "TextVictim"
    detector: DeepResidue
    classes: Sequence[str]
    threshold: float = math.inf

    def verdicts(self, texts: Sequence[str], progress: Progress | None = None) -> list[Verdict]:
        found: list[Verdict] = []
        for some in runs(texts, TEXTS_TOGETHER, CHARACTERS_TOGETHER):
            found += map(self._verdict, some, self.detector.read(self.victim, some, whole=True))
            if progress:
                progress.advance(len(some))
        return found

    def _verdict(self, text: str, reading: Reading) -> Verdict:
        if not math.isfinite(score := round(reading.score, DECIMALS)):
            raise ResidueError(
                f"the score of {quote(text)} is {score}, so it cannot be judged: the model or the "
                "guard is damaged. Restore them, or fit a new guard"
            )
        words = reading.suspects(text) if score > self.threshold else []
        return Verdict(
            prediction=self.classes[reading.prediction],
            score=score,
            flagged=score > self.threshold,
            suspect_words=[word.text for word in words],
            truncated=reading.windows > 1,
            suspect_spans=[(word.start, word.end) for word in words],
        )
