"""GradMask (Moon et al., 2022): mask the tokens of highest gradient, and see what moves."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from residue.detectors.base import FittingData, MeasuredDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments
from residue.stats.roc import best_column
from residue.text.edits import Edit, apply_edits
from residue.victims.outputs import Outputs


class GradMask(MeasuredDetector):
    needs = ("text", "classes")

    masked: list[PositiveInt] = Field([1, 2, 3], min_length=1)

    def measure(self, texts: Sequence[str], instruments: Instruments) -> np.ndarray:
        """The squared drop in the predicted class's probability, [texts, numbers of masks]."""
        from scipy.special import softmax

        victim = instruments.victim
        mask = victim.tokenizer.mask_token or ""
        before = victim.search(texts)
        forms = []
        for text, found in zip(texts, victim.gradients(texts, before.predictions), strict=True):
            # Special tokens have no characters, and the bytes of one character share theirs.
            spans = dict.fromkeys(map(tuple, found.spans[np.argsort(-found.norms, kind="stable")]))
            masks = [Edit(start, end, mask) for start, end in spans if end > start]
            forms += [apply_edits(text, _apart(masks[:count])) for count in self.masked]
        after = victim.search(forms).logits.reshape(len(texts), len(self.masked), -1)
        logits = np.concatenate([before.logits[:, None], after], axis=1).astype(np.float64)
        confidence = softmax(logits, axis=2)[np.arange(len(texts)), :, before.predictions]
        return (confidence[:, :1] - confidence[:, 1:]) ** 2

    def fit(self, data: FittingData) -> None:
        inputs, attacked = data.labelled()
        self.state["choice"] = np.array([best_column(inputs.measures, attacked)])

    def score(self, inputs: Features) -> np.ndarray:
        return inputs.measures[:, self.state["choice"][0]]

    def screen(
        self, texts: Sequence[str], instruments: Instruments, outputs: Outputs | None = None
    ) -> np.ndarray:
        """Once tuned, it runs only the chosen setting. `measure` makes the prediction itself."""
        chosen = [self.masked[self.state["choice"][0]]]
        return self.model_copy(update={"masked": chosen}).measure(texts, instruments)[:, 0]


def _apart(masks: Sequence[Edit]) -> list[Edit]:
    """Without those that overlap an earlier one, as a SentencePiece word's first tokens can."""
    return [
        mask
        for place, mask in enumerate(masks)
        if all(mask.end <= other.start or other.end <= mask.start for other in masks[:place])
    ]
