"""Parts with no run behind them, under the config of the workstation study."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from in_process import load
from project import ROOT
from scipy.stats import norm

from residue.core.keyed import keyed_integer
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import CURVE_SCHEMA, Estimate, tabulate
from residue.study.evaluation.protocols import paired
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results

BOOT = Bootstrap(100)
COUNT = 1000
IDS = np.array([f"test-{row}" for row in range(COUNT)])
PUBLISHED_PART = ROOT / "results/published/workstation/parts/twitter/seed-1"


@cache
def workstation():
    return load(ROOT / "studies/workstation.yaml")


@cache
def _normal(*key):
    """Evenly spaced quantiles in a random order, so that a sample's own figure is the true one."""
    quantiles = norm.ppf((np.arange(COUNT) + 0.5) / COUNT)
    return np.random.default_rng(keyed_integer(*key)).permutation(quantiles)


@cache
def _auroc_draws(value, *key):
    attacked = _normal("attacked", *key) + np.sqrt(2) * norm.ppf(value)
    found = paired(attacked, _normal("clean", *key), IDS, BOOT)
    return next(one.draws for one in found if one.metric == "auroc")


def auroc(value, detector="residue", cell=("saliency", 6), **others):
    """Of two normal samples of scores, as far apart as that AUROC asks."""
    estimate = Estimate("auroc", n=COUNT, protocol="paper", detector=detector)
    estimate = replace(estimate, attack=cell[0], budget=cell[1], **others)
    key = detector, cell[0], estimate.metric, estimate.protocol, estimate.fitted_on
    return replace(estimate, draws=_auroc_draws(value, *key))


def rate(value, cell=("saliency", 6), metric="fooling_rate", **others):
    draws = BOOT.mean(norm.cdf(_normal(cell[0])) < value, IDS)
    return Estimate(metric, draws, COUNT, attack=cell[0], budget=cell[1], **others)


def frame(parts):
    """`parts` has the estimates of each task and seed."""
    return pd.concat(
        tabulate(own).assign(task=task, seed=seed) for (task, seed), own in parts.items()
    )


def assembled(parts, title=None, **settings):
    about, made = Part.read(PUBLISHED_PART).about, []
    for (task, seed), estimates in parts.items():
        config = workstation().model_dump(mode="json") | {"tasks": [task], "seeds": [seed]}
        config["task_settings"][task]["title"] = title or task
        own = {"task": task, "seed": seed, "config": config | settings}
        made.append(Part(about | own, tabulate(estimates), CURVE_SCHEMA.empty_table().to_pandas()))
    return Results(Summary.of(made))


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]
