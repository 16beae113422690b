"""Ours: Equation 10's linear classifier, trained to its optimum and not for a set time."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from residue.core.keyed import keyed_integer
from residue.detectors.base import FittingData
from residue.detectors.logistic import fit_penalised
from residue.detectors.residue import LinearProbe

MOST_STEPS = 200  # Newton's method needs about ten.
USUAL = [0.001, 0.01, 0.1, 1, 10, 100, 1000, 10_000]


class ResidueConverged(LinearProbe):
    """Logistic regression on standardised embeddings, with a cross-validated L2 penalty."""

    inverse_regularisations: list[PositiveFloat] = Field(USUAL, min_length=1)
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
        model = fit_penalised(_model(), points, attacked[kept], chosen)
        weight = model.coef_[0] / scaler.scale_
        bias = model.intercept_ - weight @ scaler.mean_
        self.state.update(weight=weight, bias=bias, inverse_regularisation=np.array([chosen]))

    def _choose(self, points: np.ndarray, attacked: np.ndarray, folds: np.ndarray) -> float:
        """It weakens the penalty for as long as the cross-entropy on held-out folds falls."""
        splits = (folds == fold for fold in np.unique(folds))
        # Each fit starts from its fold's last one.
        models = [(_model(), held) for held in splits if len(np.unique(attacked[~held])) == 2]
        chosen, least = np.nan, np.inf
        for option in sorted(self.inverse_regularisations):
            loss = 0.0
            for model, held in models:
                fit_penalised(model, points[~held], attacked[~held], option)
                odds = model.decision_function(points[held])
                loss += np.logaddexp(0, np.where(attacked[held], -odds, odds)).sum()
            if loss >= least:
                break
            chosen, least = option, loss
        return chosen


def _model() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver="newton-cg", max_iter=MOST_STEPS, warm_start=True)
