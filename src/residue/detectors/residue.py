"""Equation 10: a linear classifier on the sentence embedding."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from residue.core.matrix import BLOCK_ROWS, LazyMatrix, Matrix, blocks, by_block
from residue.detectors.base import Detector, FittingData
from residue.detectors.features import Features
from residue.detectors.logistic import probabilities
from residue.stats.bootstrap import Bootstrap

# Adam's usual constants.
FIRST_DECAY, SECOND_DECAY, EPSILON = 0.9, 0.999, 1e-8
# Embeddings of up to so many bytes are read once. Reading shuffled rows costs more than a step.
MOST_HELD = 4e9
# From the weights [probes, width + 1], a batch and its row numbers.
Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class LinearProbe(Detector):
    """P(attacked) = sigmoid(weight . embedding + bias), for embeddings [inputs, width]."""

    needs = ("features",)
    fewest_refits = 200  # They are trained, and scored, as one matrix.

    def score(self, inputs: Features) -> np.ndarray:
        """The log-odds: the equation's sigmoid would round confident scores into ties."""
        weight, bias = self.state["weight"], self.state["bias"]
        return by_block(lambda block: block @ weight + bias, inputs.outputs.embeddings)

    def score_each(self, refits: Sequence[Self], inputs: Features) -> np.ndarray:
        weights = np.stack([refit.state["weight"] for refit in refits], 1)
        biases = np.concatenate([refit.state["bias"] for refit in refits])
        return by_block(lambda block: block @ weights + biases, inputs.outputs.embeddings).T

    def linear(self) -> tuple[np.ndarray, float]:
        return self.state["weight"], self.state["bias"].item()

    def _probes(self, rows: np.ndarray) -> list[Self]:
        """One for each row of weights, whose last is the bias."""
        return [self.with_state({"weight": row[:-1], "bias": row[-1:]}) for row in rows]


class Residue(LinearProbe):
    """Trained by the paper's recipe."""

    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 200

    def fit(self, data: FittingData) -> None:
        [probe] = self._fit_weighted(data, Bootstrap(0), slice(1), np.float64)
        self.state.update(probe.state)

    def fit_again(self, data: FittingData, boot: Bootstrap) -> Iterator[Self]:
        """All meet the same batches, in which each weighs a text as its resample does."""
        return iter(self._fit_weighted(data, boot, slice(1, None), np.float32))

    def fit_within(
        self, coordinates: np.ndarray, bases: np.ndarray, attacked: np.ndarray, seed: int
    ) -> list[Self]:
        """For each of `bases` [probes, size, width], the fit on `coordinates` times that basis.

        `coordinates` is [inputs, probes, size]. The wide products are never made.
        """

        def gradient(weights: np.ndarray, batch: np.ndarray, rows: np.ndarray) -> np.ndarray:
            batch = batch.reshape(len(rows), *bases.shape[:2]).swapaxes(0, 1)
            odds = (batch @ (bases @ weights[:, :-1, None]))[:, :, 0] + weights[:, -1:]
            errors = _errors(odds, attacked[rows])
            return np.column_stack([(errors[:, None] @ batch @ bases)[:, 0], errors.sum(1)])

        start = np.zeros((len(bases), bases.shape[2] + 1))
        return self._descend(start, gradient, coordinates.reshape(len(coordinates), -1), seed)

    def _fit_weighted(
        self, data: FittingData, boot: Bootstrap, draws: slice, precision: type
    ) -> list[Self]:
        inputs, attacked = data.labelled()
        counts = boot.weights(inputs.ids)[draws]
        counts = np.ascontiguousarray(counts[counts.any(1)].T)

        def gradient(weights: np.ndarray, batch: np.ndarray, rows: np.ndarray) -> np.ndarray:
            odds = weights[:, :-1] @ batch.T + weights[:, -1:]
            errors = _errors(odds, attacked[rows]) * counts[rows].T
            return np.column_stack([errors @ batch, errors.sum(1)])

        embeddings = _held(inputs.outputs.embeddings)
        start = np.zeros((counts.shape[1], embeddings.shape[1] + 1), precision)
        return self._descend(start, gradient, embeddings, data.seed)

    def _descend(
        self, weights: np.ndarray, gradient: Gradient, points: Matrix, seed: int
    ) -> list[Self]:
        """Adam, on a row of weights for each probe. Importing PyTorch would take longer."""
        first_moment, second_moment = np.zeros_like(weights), np.zeros_like(weights)
        for step, (batch, rows) in enumerate(self._batches(points, seed), 1):
            slope = gradient(weights, batch.astype(weights.dtype, copy=False), rows)
            first_moment *= FIRST_DECAY
            first_moment += (1 - FIRST_DECAY) * slope
            second_moment *= SECOND_DECAY
            second_moment += (1 - SECOND_DECAY) * slope**2
            correction = math.sqrt(1 - SECOND_DECAY**step)
            rate = self.learning_rate * correction / (1 - FIRST_DECAY**step)
            weights -= first_moment / (np.sqrt(second_moment) + EPSILON * correction) * rate
        return self._probes(weights)

    def _batches(self, points: Matrix, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """With their row numbers, and shuffled anew for each epoch.

        They are of nearly equal size. A last one of a few rows would move the weights as far as
        any other, but at random, and so spoil the end of the fit.
        """
        random, count = np.random.default_rng(seed), math.ceil(len(points) / self.batch_size)
        together = max(1, BLOCK_ROWS // self.batch_size)  # These are read from disk at once.
        for _ in range(self.epochs):
            batches = np.array_split(random.permutation(len(points)), count)
            for start in range(0, count, together):
                some = batches[start : start + together]
                block = np.asarray(points[np.concatenate(some)])
                parts = np.split(block, np.cumsum(list(map(len, some)))[:-1])
                yield from zip(parts, some, strict=True)


def _held(embeddings: Matrix) -> Matrix:
    if not isinstance(embeddings, LazyMatrix) or 4 * math.prod(embeddings.shape) > MOST_HELD:
        return embeddings
    held = np.empty(embeddings.shape, np.float32)
    for rows, block in blocks(embeddings):
        held[rows] = block
    return held


def _errors(odds: np.ndarray, attacked: np.ndarray) -> np.ndarray:
    """The mean cross-entropy's gradient in the log-odds [probes, inputs]."""
    return (probabilities(odds) - attacked) / len(attacked)
