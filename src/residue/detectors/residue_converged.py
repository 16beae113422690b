"""Ours: Equation 10's linear classifier, trained to its optimum and not for a set time."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from residue.core.keyed import keyed_integer
from residue.core.matrix import blocks
from residue.detectors.base import FittingData
from residue.detectors.logistic import cross_entropy, fit_logistic
from residue.detectors.residue import LinearProbe
from residue.stats.bootstrap import Bootstrap

USUAL = [0.001, 0.01, 0.1, 1, 10, 100, 1000, 10_000]


class Standardised(NamedTuple):
    points: np.ndarray  # [inputs, width + 1], with ones for the bias
    attacked: np.ndarray
    ids: np.ndarray
    lots: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    def undone(self, weights: np.ndarray) -> np.ndarray:
        """From rows of weights for the points to those for the embeddings."""
        own = weights[:, :-1] / self.scale
        return np.column_stack([own, weights[:, -1] - own @ self.mean])


class ResidueConverged(LinearProbe):
    """Logistic regression on standardised embeddings, with a cross-validated L2 penalty."""

    inverse_regularisations: list[PositiveFloat] = Field(USUAL, min_length=1)
    folds: Annotated[int, Field(ge=2)] = 3
    inputs: PositiveInt = 100_000

    def fit(self, data: FittingData) -> None:
        own = self._standardised(data)
        folds = np.unique(own.lots, return_inverse=True)[1] % self.folds
        chosen, start = self._choose(own.points, own.attacked, folds)
        once = np.ones((1, len(folds)), np.uint8)
        [probe] = self._probes(
            own.undone(fit_logistic(own.points, own.attacked, once, chosen, start))
        )
        self.state.update(probe.state, inverse_regularisation=np.array([chosen]))

    def fit_again(self, data: FittingData, boot: Bootstrap) -> Iterator[Self]:
        """They keep the fit's inputs, standardisation and penalty, and start from its weights."""
        own, (weight, bias) = self._standardised(data), self.linear()
        counts = boot.weights(own.ids)[1:]
        counts = counts[counts.any(1)]
        start = np.tile(np.r_[weight * own.scale, bias + weight @ own.mean], (len(counts), 1))
        chosen = self.state["inverse_regularisation"].item()
        found = fit_logistic(own.points, own.attacked, counts, chosen, start)
        return iter(self._probes(own.undone(found)))

    def _standardised(self, data: FittingData) -> Standardised:
        from sklearn.preprocessing import StandardScaler

        inputs, attacked = data.labelled()
        # By lot, and by source text, so that a text and its attack stay together.
        lots = np.array([keyed_integer("fold", data.seed, name) for name in inputs.ids])
        kept = np.flatnonzero(lots <= np.sort(lots)[: self.inputs][-1])
        embeddings, scaler = inputs.outputs.embeddings[kept], StandardScaler()
        for _, block in blocks(embeddings):
            scaler.partial_fit(block)
        points = np.ones((len(kept), embeddings.shape[1] + 1), np.float32)
        for rows, block in blocks(embeddings):
            points[rows, :-1] = scaler.transform(block)
        return Standardised(
            points, attacked[kept], inputs.ids[kept], lots[kept], scaler.mean_, scaler.scale_
        )

    def _choose(
        self, points: np.ndarray, attacked: np.ndarray, folds: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """It weakens the penalty for as long as the cross-entropy on held-out folds falls.

        With the penalty comes the mean of the folds' weights under it.
        """
        options = sorted(self.inverse_regularisations)
        held = folds == np.unique(folds)[:, None]
        held = held[[len(np.unique(attacked[~own])) == 2 for own in held]]
        if not len(held):
            return options[0], np.zeros((1, points.shape[1]))
        chosen, least, weights = options[0], np.inf, np.zeros((len(held), points.shape[1]))
        for option in options:
            found = fit_logistic(points, attacked, ~held, option, weights)
            odds = found.astype(points.dtype) @ points.T
            if (loss := cross_entropy(odds, attacked)[held].sum(dtype=np.float64)) >= least:
                break
            chosen, least, weights = option, loss, found
        return chosen, weights.mean(0, keepdims=True)
