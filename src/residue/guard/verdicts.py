"""From texts to verdicts. A fit sets its threshold by the same path that scans take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.detectors.deep_residue import DeepResidue
from residue.detectors.findings import MOST_SUSPECTS, Finding
from residue.detectors.second_look.detector import SecondLook
from residue.stats import conformal
from residue.text.edits import Edit, apply_edits
from residue.user_files.labels import Classes
from residue.user_files.source import flaw, quote
from residue.victims.batching import runs

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

DECIMALS = 4
UNREAD, UNREAD_SCORE = "unread", 1e6  # Above any threshold, and still a number to JSON.
# Enough for texts of like length to share batches. Each of their tokens is in memory meanwhile.
TEXTS_TOGETHER, CHARACTERS_TOGETHER = 512, 250_000


@dataclass(frozen=True)
class Verdict:
    prediction: str
    score: float  # Higher means attacked.
    flagged: bool
    suspect_words: list[str]  # The likeliest edits first. Empty unless flagged.
    truncated: bool  # Whether the prediction is from a part of the text.
    suspect_spans: list[tuple[int, int]]  # Where each suspect word starts and ends.
    probabilities: dict[str, float]  # The model's own, by class or label.
    repaired_prediction: str  # Its answer without the suspects. Unless flagged, the prediction.
    reason: str  # words, disguise, filler or unread. Empty unless flagged.
    unfamiliar: bool = False  # Longer than most texts that it was fitted on, or in other words.


@dataclass(frozen=True)
class Judge:
    victim: "TextVictim"
    detector: SecondLook | DeepResidue
    classes: Classes
    threshold: float = math.inf

    def at_rate(self, false_alarms: float, held_out_scores: Sequence[float]) -> "Judge":
        fitted = np.round(self.detector.state.get("clean.words", []), DECIMALS).tolist()
        return replace(self, threshold=conformal.threshold(held_out_scores, false_alarms, fitted))

    def verdicts(self, texts: Sequence[str], progress: Progress | None = None) -> list[Verdict]:
        """A text that cannot be read is flagged, so that it neither passes nor stops the others."""
        found = iter(self.findings([text for text in texts if not flaw(text)], progress))
        return [self._unread() if flaw(text) else self.verdict(text, next(found)) for text in texts]

    def findings(self, texts: Sequence[str], progress: Progress | None = None) -> list[Finding]:
        found: list[Finding] = []
        for some in runs(texts, TEXTS_TOGETHER, CHARACTERS_TOGETHER):
            found += self.detector.find(self.victim, some)
            if progress:
                progress.advance(len(some))
        return found

    def verdict(self, text: str, finding: Finding) -> Verdict:
        if not math.isfinite(score := round(finding.score, DECIMALS)):
            raise ResidueError(
                f"the score of {quote(text)} is {score}, so it cannot be judged: the model or the "
                "guard is damaged. Restore them, or fit a new guard"
            )
        flagged, prediction = score > self.threshold, int(finding.outputs.predictions[0])
        spans = finding.spans[:MOST_SUSPECTS] if flagged else []
        chances = finding.outputs.probabilities[0].tolist()
        return Verdict(
            prediction=self.classes.spell(prediction),
            score=score,
            flagged=flagged,
            suspect_words=[text[start:end] for start, end in spans],
            truncated=finding.truncated,
            suspect_spans=spans,
            probabilities=dict(zip(self.classes.spellings, chances, strict=True)),
            repaired_prediction=self.classes.spell(
                self._repaired(text, finding) if flagged else prediction
            ),
            reason=finding.reason if flagged else "",
            unfamiliar=finding.unfamiliar,
        )

    def _unread(self) -> Verdict:
        return Verdict(
            prediction="",
            score=UNREAD_SCORE,
            flagged=True,
            suspect_words=[],
            truncated=True,
            suspect_spans=[],
            probabilities=dict.fromkeys(self.classes.spellings, 0.0),
            repaired_prediction="",
            reason=UNREAD,
        )

    def _repaired(self, text: str, finding: Finding) -> int:
        if finding.repaired is not None:
            return finding.repaired
        mask = self.victim.tokenizer.mask_token or ""
        masked = apply_edits(text, [Edit(start, end, mask) for start, end in finding.spans])
        return int(self.victim.outputs([masked]).predictions[0])
