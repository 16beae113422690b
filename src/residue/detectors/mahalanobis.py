"""The distance to the nearest class mean, with one covariance for all (Lee et al., 2018)."""

from typing import ClassVar

import numpy as np

from residue.core.matrix import Matrix, blocks, by_block
from residue.detectors.base import CannotFit, DensityDetector, FittingData, Need
from residue.detectors.features import Features

# Directions with less than this share of the largest variance hold only float32's rounding.
NEGLIGIBLE = 1e-10


class Mahalanobis(DensityDetector):
    """On the logits, as in the paper. It is fitted on clean inputs alone."""

    needs: ClassVar[tuple[Need, ...]] = ("classes",)

    def points(self, inputs: Features) -> Matrix:
        return inputs.outputs.logits

    def shrunk(self, covariance: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """`squares` has each point's squared distance from the mean of its class."""
        return covariance

    def fit(self, data: FittingData) -> None:
        points = self.points(data.clean)
        # A regression, which only `MahalanobisEmbedding` takes, is one class.
        labels = (
            np.zeros(len(points)) if data.clean.outputs.is_regression else data.clean.rows.label
        )
        classes, class_of, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if len(points) <= len(classes):
            raise CannotFit("too few clean inputs to fit on")
        one_hot = np.eye(len(classes))
        means = sum(one_hot[:, class_of[rows]] @ block for rows, block in blocks(points))
        means /= counts[:, None]
        covariance, squares = np.zeros((points.shape[1],) * 2), np.empty(len(points))
        for rows, block in blocks(points):
            deviations = block - means[class_of[rows]]
            covariance += deviations.T @ deviations / len(points)
            squares[rows] = (deviations**2).sum(1)
        variances, directions = np.linalg.eigh(self.shrunk(covariance, squares))
        kept = variances > NEGLIGIBLE * variances.max()
        whitening = directions[:, kept] / np.sqrt(variances[kept])
        self.state.update(whitening=whitening, means=means @ whitening)

    def score(self, inputs: Features) -> np.ndarray:
        """The least, over the classes, of sqrt((x - mean)' inverse(covariance) (x - mean))."""

        def distances(points: np.ndarray) -> np.ndarray:
            white, means = points @ self.state["whitening"], self.state["means"]
            nearest = ((means**2).sum(1) - 2 * white @ means.T).argmin(1)
            return np.linalg.norm(white - means[nearest], axis=1)

        return by_block(distances, self.points(inputs))


class MahalanobisEmbedding(Mahalanobis):
    """A control that the paper lacks: on the embedding, with Ledoit and Wolf's shrinkage.

    A regression counts as one class.
    """

    needs = ("features",)

    def points(self, inputs: Features) -> Matrix:
        return inputs.outputs.embeddings

    def shrunk(self, covariance: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """The same as scikit-learn's `ledoit_wolf`, which needs all points in memory."""
        target = np.eye(len(covariance)) * covariance.trace() / len(covariance)
        distance = ((covariance - target) ** 2).sum()
        noise = ((squares**2).mean() - (covariance**2).sum()) / len(squares)
        share = noise / distance if noise < distance else 1
        return (1 - share) * covariance + share * target
