"""Ours: Equation 10's linear classifier, trained to its optimum and not for a set time."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from residue.core.keyed import keyed_integer
from residue.detectors.base import FittingData
from residue.detectors.residue import LinearProbe

MOST_STEPS = 200  # Newton's method needs about ten.


class ResidueConverged(LinearProbe):
    """Logistic regression on standardised embeddings, with a cross-validated L2 penalty."""

    inverse_regularisations: list[PositiveFloat] = Field([0.001, 0.01, 0.1, 1, 10], min_length=1)
    folds: Annotated[int, Field(ge=2)] = 3
    inputs: PositiveInt = 100_000

    def fit(self, data: FittingData) -> None:
        from sklearn.preprocessing import StandardScaler

        inputs, attacked = data.labelled()
        # By lot, and by source text, so that a text and its attack stay together.
        lots = np.array([keyed_integer("fold", data.seed, name) for name in inputs.ids])
        kept = np.flatnonzero(lots <= np.sort(lots)[: self.inputs][-1])
        scaler = StandardScaler()
        points = scaler.fit_transform(np.asarray(inputs.outputs.embeddings[kept], np.float64))
        folds = np.unique(lots[kept], return_inverse=True)[1] % self.folds
        chosen = self._choose(points, attacked[kept], folds)
        model = _model().set_params(C=chosen).fit(points, attacked[kept])
        weight = model.coef_[0] / scaler.scale_
        bias = model.intercept_ - weight @ scaler.mean_
        self.state.update(weight=weight, bias=bias, inverse_regularisation=np.array([chosen]))

    def _choose(self, points: np.ndarray, attacked: np.ndarray, folds: np.ndarray) -> float:
        """The setting with the least cross-entropy on held-out folds."""
        options = sorted(self.inverse_regularisations)
        losses = np.zeros(len(options))
        for held in (folds == fold for fold in np.unique(folds)):
            if len(np.unique(attacked[~held])) < 2:
                continue
            model, rest = _model(), points[~held]  # Each fit starts from the one before.
            for place, option in enumerate(options):
                model.set_params(C=option).fit(rest, attacked[~held])
                odds = model.decision_function(points[held])
                losses[place] += np.logaddexp(0, np.where(attacked[held], -odds, odds)).sum()
        return options[losses.argmin()]


def _model() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver="newton-cg", max_iter=MOST_STEPS, warm_start=True)
