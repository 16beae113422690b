"""Parts whose estimates have format 1, and so come from earlier statistics.

What their stored draws allow is mended as they are read. The rest is named where it is shown.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from residue.stats.intervals import limits
from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.evaluation.estimates import leads

REFITS = (
    "The intervals of detectors come from an earlier method, in which a single refit could set a "
    "limit, and cannot be computed again from what is stored."
)
N_SIGMA = (
    "N sigma comes from an earlier method, which few pairs inflate, and cannot be computed again "
    "from what is stored."
)
ARBITRARY = (
    "from an earlier PCA of only {count} texts, whose components from rank {rank} on were arbitrary"
)


def mend(
    about: dict[str, Any], estimates: pd.DataFrame, curves: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """No draw passes its metric's limits, and no curve shows an arbitrary component."""
    estimates = estimates.assign(draws=list(map(_in_range, estimates.draws, estimates.metric)))
    # Differences were taken before that.
    cell, again = (
        ["attack", "budget", "protocol", "detector", "metric"],
        estimates[estimates.fitted_on == ""],
    )
    found = estimates[cell].merge(leads(again, PAPERS_DETECTOR)[[*cell, "draws"]], "left", cell)
    estimates["draws"] = found.draws.fillna(estimates.draws)

    config, sizes = about["config"], estimates.draws[estimates.metric == "train_size"]
    sample = config["task_settings"][about["task"]]["sample"]["clean_train"]
    count = int(min([sample or np.inf, *(draws[0] for draws in sizes)]))
    is_window = curves.curve.str.startswith("window_")
    last_rank = curves.x + is_window * (config["window"]["size"] - 1)
    arbitrary = (is_window | curves.curve.str.startswith("residue_")) & (last_rank >= count - 1)
    if arbitrary.any():
        uses_them = estimates.metric.isin(["n_sigma", "window_auroc_last"])
        estimates.loc[uses_them, "note"] = ARBITRARY.format(count=count, rank=count - 1)
    return estimates, curves[~arbitrary]


def caveat(metric: str, protocol: str, has_refits: bool) -> str:
    if "n_sigma" in metric:
        return N_SIGMA
    of_detector = protocol or re.match("claim(?!5|3_size)", metric)
    return REFITS if has_refits and of_detector else ""


def _in_range(draws: np.ndarray, metric: str) -> np.ndarray:
    if metric == "n_sigma":  # Its interval was reflected about the value.
        draws = 2 * draws[0] - draws
    return np.r_[draws[0], draws[1:].clip(*limits(metric))]
