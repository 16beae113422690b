"""The distance to the nearest class mean, with one covariance for all (Lee et al., 2018)."""

from typing import ClassVar

import numpy as np

from residue.detectors.base import CannotFit, Detector, FittingData, Need
from residue.features import Features

# Directions with less than this share of the largest variance hold only float32's rounding.
NEGLIGIBLE = 1e-10


class Mahalanobis(Detector):
    """On the logits, as in the paper. It is fitted on clean inputs alone."""

    needs: ClassVar[tuple[Need, ...]] = ("classes",)

    def points(self, inputs: Features) -> np.ndarray:
        return inputs.outputs.logits.astype(np.float64)

    def covariance(self, deviations: np.ndarray) -> np.ndarray:
        return deviations.T @ deviations / len(deviations)

    def fit(self, data: FittingData) -> None:
        points = self.points(data.clean)
        labels = (
            np.zeros(len(points)) if data.clean.outputs.is_regression else data.clean.rows.label
        )
        classes, own = np.unique(labels, return_inverse=True)
        if len(points) <= len(classes):
            raise CannotFit("too few clean inputs to fit on")
        means = np.stack([points[own == number].mean(0) for number in range(len(classes))])
        variances, directions = np.linalg.eigh(self.covariance(points - means[own]))
        kept = variances > NEGLIGIBLE * variances.max()
        whitening = directions[:, kept] / np.sqrt(variances[kept])
        self.state.update(whitening=whitening, means=means @ whitening)

    def score(self, inputs: Features) -> np.ndarray:
        white = self.points(inputs) @ self.state["whitening"]
        return np.min(
            [np.linalg.norm(white - mean, axis=1) for mean in self.state["means"]], axis=0
        )


class MahalanobisEmbedding(Mahalanobis):
    """A control that the paper lacks: on the embedding, with Ledoit and Wolf's shrinkage.

    A regression counts as one class.
    """

    needs = ("features",)

    def points(self, inputs: Features) -> np.ndarray:
        return inputs.outputs.embeddings.astype(np.float64)

    def covariance(self, deviations: np.ndarray) -> np.ndarray:
        from sklearn.covariance import ledoit_wolf

        return ledoit_wolf(deviations, assume_centered=True)[0]
