"""Robust density estimation (Yoo et al., 2022): how unlikely an embedding is in its own class."""

import warnings
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from residue.core.matrix import blocks
from residue.detectors.base import CannotFit, DensityDetector, FittingData
from residue.detectors.features import Features

# The robust estimate keeps about half of a class, which must still fill the space.
POINTS_A_DIMENSION = 3
# Added to each variance, as a share of their mean, in case a class is flat in some direction.
RIDGE = 1e-6


class RDE(DensityDetector):
    """Kernel PCA of the clean embeddings, and then a Gaussian for each class."""

    needs = ("features", "classes")

    dimensions: PositiveInt = 100
    # The kernel's memory grows with the square of this.
    inputs: int = Field(4000, ge=10, le=20_000)

    def fit(self, data: FittingData) -> None:
        from sklearn.decomposition import KernelPCA

        clean = data.clean[np.arange(min(len(data.clean), self.inputs))]
        anchors = np.asarray(clean.outputs.embeddings, np.float64)
        # Copies of a point, as in a resample, span no further component.
        if (distinct := len(np.unique(anchors, axis=0))) < 4:
            raise CannotFit("too few clean inputs to fit on")
        kernel = _kernel(anchors, anchors)
        pca = KernelPCA(
            min(self.dimensions, distinct - 1),
            kernel="precomputed",
            eigen_solver="arpack",
            remove_zero_eig=True,
            random_state=data.seed,
        )
        points = pca.fit_transform(kernel)
        projection = pca.eigenvectors_ / np.sqrt(pca.eigenvalues_)
        labels = clean.rows.label.to_numpy()
        gaussians = [
            _gaussian(points[own] if own.sum() > 2 else points, data.seed)
            for own in (labels == label for label in range(clean.outputs.logits.shape[1]))
        ]
        means, whitenings = map(np.stack, zip(*gaussians, strict=True))
        self.state.update(
            anchors=anchors.astype(np.float32),
            kernel_means=kernel.mean(0),
            projection=projection,
            means=means,
            whitenings=whitenings,
        )

    def score(self, inputs: Features) -> np.ndarray:
        """The negative log-likelihood under the predicted class, up to a constant."""
        state, scores = self.state, np.empty(len(inputs))
        predictions = inputs.outputs.predictions
        _, log_determinants = np.linalg.slogdet(state["whitenings"])
        for rows, block in blocks(inputs.outputs.embeddings):
            kernel = _kernel(block, state["anchors"]) - state["kernel_means"]
            points = (kernel - kernel.mean(1, keepdims=True)) @ state["projection"]
            for label in np.unique(predictions[rows]):
                own = predictions[rows] == label
                white = (points[own] - state["means"][label]) @ state["whitenings"][label]
                scores[rows[own]] = (white**2).sum(1) / 2 - log_determinants[label]
        return scores


def _kernel(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(points, anchors.astype(np.float64))


def _gaussian(points: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Its mean and a whitening matrix: by minimum covariance determinant, or shrunk if too few."""
    from sklearn.covariance import LedoitWolf, MinCovDet

    enough = len(np.unique(points, axis=0)) >= POINTS_A_DIMENSION * points.shape[1]
    # scikit-learn's tests of rank are absolute, and kernel PCA's coordinates are small.
    scale = points.std() or 1
    with warnings.catch_warnings(action="ignore"):
        fitted: Any = MinCovDet(random_state=seed) if enough else LedoitWolf()
        fitted.fit(points / scale)
    variances, directions = np.linalg.eigh(fitted.covariance_)
    variances = variances.clip(0) + RIDGE * (variances.mean() or 1)
    return fitted.location_ * scale, directions / np.sqrt(variances) / scale
