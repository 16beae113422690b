"""Word-level differential reaction (Mosca et al., 2022): blank each word, and watch the margin."""

from collections.abc import Sequence

import numpy as np
from pydantic import PositiveInt

from residue.core.progress import Progress
from residue.detectors.base import FittingData, LearningDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments
from residue.detectors.trees import fit_trees, tree_scores
from residue.text.edits import Edit, apply_edits
from residue.text.words import all_words

TEXTS_TOGETHER = 64


class WDR(LearningDetector):
    needs = ("text", "classes")

    reactions: PositiveInt = 32
    trees: PositiveInt = 100

    def measure(self, texts: Sequence[str], instruments: Instruments) -> np.ndarray:
        """The lowest margins of the predicted class, ascending, then zeros: [texts, reactions]."""
        victim, lowest = instruments.victim, np.zeros((len(texts), self.reactions))
        blank = victim.tokenizer.unk_token or ""
        progress = Progress("texts blanked word by word", len(texts))
        for start in range(0, len(texts), TEXTS_TOGETHER):
            some = texts[start : start + TEXTS_TOGETHER]
            forms = [
                [
                    apply_edits(text, [Edit(word.start, word.end, blank)])
                    for word in all_words(text)
                    if word.start < last and word.end > first
                ]
                for text, (first, last) in zip(some, victim.spans_read(some), strict=True)
            ]
            counts = [len(own) for own in forms]
            logits = victim.search([form for own in forms for form in own]).logits
            predicted = np.eye(logits.shape[1], dtype=bool)[victim.search(some).predictions]
            predicted = predicted.repeat(counts, axis=0)
            margins = logits[predicted] - np.where(predicted, -np.inf, logits).max(1)
            for row, own in enumerate(np.split(margins, np.cumsum(counts)[:-1]), start):
                lowest[row, : len(own)] = np.sort(own)[: self.reactions]
            progress.advance(len(some))
        return lowest

    def fit(self, data: FittingData) -> None:
        inputs, attacked = data.labelled()
        self.state.update(fit_trees(inputs.measures, attacked, self.trees, data.seed))

    def score(self, inputs: Features) -> np.ndarray:
        return tree_scores(self.state, inputs.measures)
