"""Parts with no run behind them, under the config of the workstation study."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import yaml
from project import ROOT
from scipy.stats import norm
from snakemake.utils import update_config

from residue.core.keyed import keyed_integer
from residue.core.storage import read_json, write_json, write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.checks import load_config
from residue.study.evaluation.estimates import CURVE_SCHEMA, SCHEMA, Estimate, tabulate
from residue.study.evaluation.protocols import paired
from residue.study.report.results import Results, assemble

BOOT = Bootstrap(100)
COUNT = 1000
IDS = np.array([f"test-{row}" for row in range(COUNT)])
PUBLISHED_PART = ROOT / "results/published/twitter/parts/twitter/seed-0"


@cache
def workstation():
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load((ROOT / "studies/workstation.yaml").read_text()))
    return load_config(config)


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


def assembled(folder, parts, title=None, **settings):
    about, places = read_json(PUBLISHED_PART / "provenance.json"), []
    for (task, seed), estimates in parts.items():
        config = workstation().model_dump(mode="json") | {"tasks": [task], "seeds": [seed]}
        config["task_settings"][task]["title"] = title or task
        place = folder / f"parts/{task}/seed-{seed}"
        own = {"task": task, "seed": seed, "config": config | settings}
        write_json(place / "provenance.json", about | own)
        write_table(place / "estimates.parquet", tabulate(estimates), SCHEMA)
        write_table(place / "curves.parquet", CURVE_SCHEMA.empty_table().to_pandas(), CURVE_SCHEMA)
        places.append(place)
    assemble(places, folder)
    return Results(folder)


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]
