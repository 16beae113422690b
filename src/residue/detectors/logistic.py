"""A logistic regression's penalty, given in a way that every release of scikit-learn takes."""

from typing import Any

import numpy as np


def fit_penalised(
    model: Any,
    points: Any,
    labels: np.ndarray,
    inverse_regularisation: float,
    weights: np.ndarray | float = 1.0,
) -> Any:
    """Weighing every loss by C is what the argument `C` does, which 1.10 replaces by `alpha`."""
    return model.fit(points, labels, np.full(len(labels), float(inverse_regularisation)) * weights)
