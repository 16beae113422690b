"""GradMask (Moon et al., 2022): mask the tokens of highest gradient, and see what moves."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from residue.detectors.instruments import Instruments
from residue.detectors.tuned import TunedDetector


class GradMask(TunedDetector):
    needs = ("text", "classes")

    masked: list[PositiveInt] = Field([1, 2, 3], min_length=1)

    @property
    def columns(self) -> range:
        return range(len(self.masked))

    def measure_at(
        self, texts: Sequence[str], instruments: Instruments, columns: Sequence[int]
    ) -> np.ndarray:
        """The squared drop in the predicted class's probability, for each number of masks.

        As in the authors' code, each top token is masked alone, and the largest drop counts.
        """
        from scipy.special import softmax

        victim = instruments.victim
        before = victim.search(texts)
        places: list[int | None] = []
        masked = np.take(self.masked, columns)
        most = masked.max()
        for found in victim.gradients(texts, before.predictions):
            order = np.argsort(-found.norms, kind="stable")
            # Special tokens have no characters.
            tops = order[found.spans[order, 1] > found.spans[order, 0]][:most].tolist() or [None]
            places += tops + tops[-1:] * (most - len(tops))
        forms = [text for text in texts for _ in range(most)]
        after = victim.search(forms, places).logits.reshape(len(texts), most, -1)
        logits = np.concatenate([before.logits[:, None], after], axis=1).astype(np.float64)
        confidence = softmax(logits, axis=2)[np.arange(len(texts)), :, before.predictions]
        lowest = np.minimum.accumulate(confidence[:, 1:], axis=1)[:, masked - 1]
        return (confidence[:, :1] - lowest) ** 2
