"""A control that the paper lacks: flag what the victim is unsure of."""

import numpy as np

from residue.detectors.base import Detector
from residue.detectors.features import Features


class MaxSoftmax(Detector):
    needs = ("classes",)

    def score(self, inputs: Features) -> np.ndarray:
        """The log-odds against the predicted class, which fall as its probability rises."""
        return inputs.outputs.loss(inputs.outputs.predictions)
