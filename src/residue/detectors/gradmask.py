"""GradMask (Moon et al., 2022): mask the tokens of highest gradient, and see what moves."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from residue.detectors.base import FittingData, MeasuredDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments
from residue.stats.roc import best_column
from residue.victims.outputs import Outputs


class GradMask(MeasuredDetector):
    needs = ("text", "classes")

    masked: list[PositiveInt] = Field([1, 2, 3], min_length=1)

    def measure(self, texts: Sequence[str], instruments: Instruments) -> np.ndarray:
        """The squared drop in the predicted class's probability, [texts, numbers of masks].

        As in the authors' code, each top token is masked alone, and the largest drop counts.
        """
        from scipy.special import softmax

        victim = instruments.victim
        before = victim.search(texts)
        places: list[int | None] = []
        most = max(self.masked)
        for found in victim.gradients(texts, before.predictions):
            order = np.argsort(-found.norms, kind="stable")
            # Special tokens have no characters.
            tops = order[found.spans[order, 1] > found.spans[order, 0]][:most].tolist() or [None]
            places += tops + tops[-1:] * (most - len(tops))
        forms = [text for text in texts for _ in range(most)]
        after = victim.search(forms, places).logits.reshape(len(texts), most, -1)
        logits = np.concatenate([before.logits[:, None], after], axis=1).astype(np.float64)
        confidence = softmax(logits, axis=2)[np.arange(len(texts)), :, before.predictions]
        lowest = np.minimum.accumulate(confidence[:, 1:], axis=1)[:, np.subtract(self.masked, 1)]
        return (confidence[:, :1] - lowest) ** 2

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
