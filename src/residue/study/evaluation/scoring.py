"""Fit a detector on attacks of training texts, and score attacks of other texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.core.storage import TableFormat
from residue.detectors.base import CannotFit, Detector
from residue.detectors.features import Features, Pairs
from residue.study.evaluation.fitting import Fit, fitting_data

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
SCORES = TableFormat("a detector's scores", 1, SCHEMA)


@dataclass(frozen=True)
class Trial:
    """One attack at one budget, as a detector meets it."""

    fitting: Pairs
    scored: Pairs
    clean_train: Features
    clean_scored: Features
    seed: int


def fit_and_score(
    fit: Fit, trial: Trial, save_in: Path | None, in_sample: bool = False, refit: int = 0
) -> Iterator[pd.DataFrame]:
    """The scores under each fit. The fit for the `paper` protocol is the one to save."""
    fitting_pairs = {
        "paper": trial.fitting[trial.fitting.successful],
        "all_attacks": trial.fitting[trial.fitting.changed],
    }
    if in_sample:
        fitting_pairs["in_sample"] = trial.scored[trial.scored.successful]
    for protocol, pairs in fitting_pairs.items():
        try:
            fit.detector.check_applies(trial.scored.attacked)
            fitted = fit(fitting_data(pairs, trial.clean_train, trial.seed, refit))
        except CannotFit as error:
            note = {"fit": [protocol], "suffix": "", "note": str(error)}
            yield pd.DataFrame(note).reindex(columns=SCORES.columns)
            continue
        if save_in and protocol == "paper" and len(pairs):
            fitted.save(save_in)
        for attacked, inputs in ((False, trial.clean_scored), (True, trial.scored.attacked)):
            for rows in _score_rows(fitted, inputs):
                yield rows.assign(fit=protocol, attacked=attacked).reindex(columns=SCORES.columns)


def _score_rows(fitted: Detector, inputs: Features) -> Iterator[pd.DataFrame]:
    """The detector's own scores, then each of its side scores."""
    sides = {f"_{name}": scores for name, scores in fitted.side_scores(inputs).items()}
    for suffix, scores in {"": fitted.score(inputs), **sides}.items():
        if not np.isfinite(scores).all():
            raise ValueError(f"{type(fitted).__name__} gave a score that is not finite")
        yield pd.DataFrame({"id": inputs.ids, "score": scores, "suffix": suffix})
