"""Equation 10: a linear classifier on the sentence embedding."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from residue.detectors.base import Detector, FittingData
from residue.features import Features

# Adam's usual constants.
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8


class Residue(Detector):
    needs = ("features",)
    checked_in_sample = True

    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 200

    def fit(self, data: FittingData) -> None:
        """Adam on the cross-entropy, from zero. Importing PyTorch would take longer than this."""
        inputs, attacked = data.labelled()
        embeddings = np.pad(inputs.outputs.embeddings, ((0, 0), (0, 1)), constant_values=1)
        weight, mean, square = np.zeros((3, embeddings.shape[1]))
        random = np.random.default_rng(data.seed)
        orders = (random.permutation(len(inputs)) for _ in range(self.epochs))
        starts = range(0, len(inputs), self.batch_size)
        batches = (order[start : start + self.batch_size] for order in orders for start in starts)
        for step, rows in enumerate(batches, 1):
            batch = embeddings[rows].astype(np.float64)
            probabilities = np.exp(-np.logaddexp(0, -(batch @ weight)))
            gradient = (probabilities - attacked[rows]) @ batch / len(rows)
            mean += (1 - MEAN_DECAY) * (gradient - mean)
            square += (1 - SQUARE_DECAY) * (gradient**2 - square)
            scale = np.sqrt(square / (1 - SQUARE_DECAY**step)) + EPSILON
            weight -= self.learning_rate * mean / (1 - MEAN_DECAY**step) / scale
        self.state.update(weight=weight[:-1], bias=weight[-1:])

    def score(self, inputs: Features) -> np.ndarray:
        """The log-odds: the equation's sigmoid would round confident scores into ties."""
        embeddings = inputs.outputs.embeddings.astype(np.float64)
        return embeddings @ self.state["weight"] + self.state["bias"]
