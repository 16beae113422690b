"""Fit a detector on attacks of training texts, and score attacks of other texts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Features, Pairs, at_budget
from residue.stats.roc import best_threshold

SCHEMA = pa.schema(
    [
        ("budget", pa.float64()),
        # The protocol whose pairs the detector was fitted on. `deployed` uses `paper`'s fit.
        ("fit", pa.string()),
        # What a side score adds to the detector's name.
        ("suffix", pa.string()),
        ("id", pa.string()),
        ("attacked", pa.bool_()),
        ("score", pa.float64()),
        # Where there could be no fit, one row has the reason here, and no id or score.
        ("note", pa.string()),
    ]
)


@dataclass(frozen=True)
class Trial:
    """One attack at one budget, as a detector meets it."""

    fitting: Pairs
    scored: Pairs
    clean_train: Features
    clean_scored: Features
    seed: int


Fit = Callable[[FittingData], Detector]


def fitted_copy(detector: Detector, data: FittingData) -> Detector:
    fitted = detector.model_copy(deep=True)
    fitted.fit(data)
    return fitted


def fitting_once(detector: Detector) -> Fit:
    """For a detector that learns from clean inputs alone: its first fit serves every later call."""
    fits: list[Detector] = []

    def fit(data: FittingData) -> Detector:
        if not fits:
            fits.append(fitted_copy(detector, data))
        return fits[0]

    return fit


def fit_and_score(
    detector: Detector, trial: Trial, save_in: Path, fit_with: Fit | None = None
) -> Iterator[pd.DataFrame]:
    """The scores under each fit. The fit for the `paper` protocol is saved.

    `fit_with` stands in for fitting on the trial's own pairs.
    """
    fitting_pairs = {
        "paper": trial.fitting[trial.fitting.successful],
        "all_attacks": trial.fitting[trial.fitting.changed],
    }
    if detector.checked_in_sample and not fit_with:
        fitting_pairs["in_sample"] = trial.scored[trial.scored.successful]
    for protocol, pairs in fitting_pairs.items():
        try:
            if reason := detector.why_not_applicable(trial.scored.attacked):
                raise CannotFit(reason)
            data = FittingData(pairs, trial.clean_train, trial.seed)
            fitted = fit_with(data) if fit_with else fitted_copy(detector, data)
        except CannotFit as error:
            yield pd.DataFrame({"fit": [protocol], "suffix": "", "note": str(error)})
            continue
        if protocol == "paper" and len(pairs):
            if detector.is_avoided:
                _set_avoided_threshold(fitted, pairs)
            fitted.save(save_in)
        for attacked, inputs in ((False, trial.clean_scored), (True, trial.scored.attacked)):
            for rows in _score_rows(fitted, inputs):
                yield rows.assign(fit=protocol, attacked=attacked)


def _set_avoided_threshold(fitted: Detector, pairs: Pairs) -> None:
    """Table 5's: that of the best F1 on the fitting pairs."""
    inputs, attacked = pairs.labelled()
    fitted.state["threshold"] = np.array([best_threshold(fitted.score(inputs), attacked)])


def _score_rows(fitted: Detector, inputs: Features) -> Iterator[pd.DataFrame]:
    """The detector's own scores, then each of its side scores."""
    sides = {f"_{name}": scores for name, scores in fitted.side_scores(inputs).items()}
    for suffix, scores in {"": fitted.score(inputs), **sides}.items():
        if not np.isfinite(scores).all():
            raise ValueError(f"{type(fitted).__name__} gave a score that is not finite")
        yield pd.DataFrame({"id": inputs.ids, "score": scores, "suffix": suffix})


def clean_scores(scores: pd.DataFrame, budget: float | None) -> pd.Series:
    """Those of the clean scored inputs, under the fit that was saved."""
    rows = scores[at_budget(scores, budget)].query("fit == 'paper' and suffix == ''")
    return rows.score[~rows.attacked.to_numpy(bool)]
