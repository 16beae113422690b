"""Penalised logistic regression: one by scikit-learn, or many on the same points at once."""

from typing import Any

import numpy as np

from residue.core.matrix import BLOCK_ROWS

MOST_STEPS = 300
# The search ends when a step lowers the loss by less than this share: about float32's rounding.
TOLERANCE = 1e-7
SURE = 25  # Log-odds. Further out, the chances that are left would only slow float32 down.


def fit_penalised(
    model: Any,
    points: Any,
    labels: np.ndarray,
    inverse_regularisation: float,
    weights: np.ndarray | float = 1.0,
) -> Any:
    """Weighing every loss by C is what the argument `C` does, which 1.10 replaces by `alpha`."""
    return model.fit(points, labels, np.full(len(labels), float(inverse_regularisation)) * weights)


def probabilities(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds.clip(-SURE, SURE)))


def cross_entropy(odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    against = np.where(labels, -odds, odds)
    return against.clip(0) + np.log1p(np.exp(-np.abs(against).clip(max=SURE)))


def fit_logistic(
    points: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    inverse_regularisation: float,
    start: np.ndarray,
) -> np.ndarray:
    """scikit-learn's `LogisticRegression` for each row of `counts` [fits, points], as its weights.

    The last column of `points` is all ones, for the bias, and `start` and the result are [fits,
    width]. One L-BFGS search serves all fits, so that each step is two matrix products. It takes
    few steps because its axes are scaled by the curvature at the mean of `start`.
    """
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import dtrtri
    from scipy.optimize import minimize

    penalty = np.r_[np.full(points.shape[1] - 1, 1 / inverse_regularisation), 0]
    blocks = [slice(at, at + BLOCK_ROWS) for at in range(0, len(points), BLOCK_ROWS)]
    curvature, middle = np.diag(penalty), start.mean(0).astype(points.dtype)
    for rows in blocks:
        chances = probabilities(points[rows] @ middle)
        roots = np.sqrt(chances * (1 - chances) * counts[:, rows].mean(0, points.dtype))
        scaled = points[rows] * roots[:, None]
        curvature += scaled.T @ scaled
    # Rounding may have left it a little short of positive definite.
    curvature[np.diag_indices_from(curvature)] += 1e-7 * curvature.trace() + 1e-12
    axes = dtrtri(cholesky(curvature))[0].T.astype(points.dtype)

    def weights_at(steps: np.ndarray) -> np.ndarray:
        return start + steps.reshape(start.shape).astype(points.dtype) @ axes

    def loss_and_gradient(steps: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_at(steps)
        gradient, narrow = weights * penalty, weights.astype(points.dtype)
        loss = (weights * gradient).sum() / 2
        for rows in blocks:
            odds = narrow @ points[rows].T
            loss += (cross_entropy(odds, labels[rows]) * counts[:, rows]).sum(dtype=np.float64)
            gradient += ((probabilities(odds) - labels[rows]) * counts[:, rows]) @ points[rows]
        return loss, (gradient.astype(points.dtype) @ axes.T).ravel().astype(np.float64)

    options = {"maxiter": MOST_STEPS, "ftol": TOLERANCE, "maxcor": 5, "maxls": 8}
    found = minimize(
        loss_and_gradient, np.zeros(start.size), method="L-BFGS-B", jac=True, options=options
    )
    return weights_at(found.x)
