"""Equation 10: a linear classifier on the sentence embedding."""

import math
from collections.abc import Iterator

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from residue.core.matrix import BLOCK_ROWS, Matrix, by_block
from residue.detectors.base import Detector, FittingData
from residue.detectors.features import Features

# Adam's usual constants.
FIRST_DECAY, SECOND_DECAY, EPSILON = 0.9, 0.999, 1e-8


class LinearProbe(Detector):
    """P(attacked) = sigmoid(weight . embedding + bias), for embeddings [inputs, width]."""

    needs = ("features",)

    def score(self, inputs: Features) -> np.ndarray:
        """The log-odds: the equation's sigmoid would round confident scores into ties."""
        weight, bias = self.state["weight"], self.state["bias"]
        return by_block(lambda block: block @ weight + bias, inputs.outputs.embeddings)

    def linear(self) -> tuple[np.ndarray, float]:
        return self.state["weight"], self.state["bias"].item()


class Residue(LinearProbe):
    """Trained by the paper's recipe."""

    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 200

    def fit(self, data: FittingData) -> None:
        """Adam on the cross-entropy, from zero. Importing PyTorch would take longer than this."""
        inputs, attacked = data.labelled()
        weight, first_moment, second_moment = np.zeros((3, inputs.outputs.embeddings.shape[1] + 1))
        batches = self._batches(inputs.outputs.embeddings, attacked, data.seed)
        for step, (batch, targets) in enumerate(batches, 1):
            probabilities = np.exp(-np.logaddexp(0, -(batch @ weight)))  # Cannot overflow.
            gradient = (probabilities - targets) @ batch / len(batch)
            first_moment += (1 - FIRST_DECAY) * (gradient - first_moment)
            second_moment += (1 - SECOND_DECAY) * (gradient**2 - second_moment)
            scale = np.sqrt(second_moment / (1 - SECOND_DECAY**step)) + EPSILON
            weight -= self.learning_rate * first_moment / (1 - FIRST_DECAY**step) / scale
        self.state.update(weight=weight[:-1], bias=weight[-1:])

    def _batches(
        self, embeddings: Matrix, targets: np.ndarray, seed: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Shuffled anew for each epoch, and with a column of ones for the bias.

        They are of nearly equal size. A last one of a few rows would move the weights as far as
        any other, but at random, and so spoil the end of the fit.
        """
        random, count = np.random.default_rng(seed), math.ceil(len(targets) / self.batch_size)
        together = max(1, BLOCK_ROWS // self.batch_size)  # These are read from disk at once.
        for _ in range(self.epochs):
            batches = np.array_split(random.permutation(len(targets)), count)
            for start in range(0, count, together):
                some = batches[start : start + together]
                block = np.asarray(embeddings[np.concatenate(some)], np.float64)
                block = np.pad(block, ((0, 0), (0, 1)), constant_values=1)
                parts = np.split(block, np.cumsum(list(map(len, some)))[:-1])
                yield from zip(parts, (targets[rows] for rows in some), strict=True)
