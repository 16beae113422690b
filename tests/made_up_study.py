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
from residue.study.config.keys import is_adaptive, is_avoiding
from residue.study.config.selection import compared_budgets, detected_budgets, detectors_for
from residue.study.evaluation.estimates import CURVE_SCHEMA, Estimate, tabulate
from residue.study.evaluation.protocols import paired
from residue.study.lineage.provenance import PROVENANCE
from residue.study.report import paper
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results

BOOT = Bootstrap(100)
COUNT = 1000
IDS = np.array([f"test-{row}" for row in range(COUNT)])
# A part that each earlier release published, cut to 50 resamples and one source of transfer.
WORKSTATION_PART = ROOT / "tests/stored/published-workstation/parts/twitter/seed-0"
BASE_PART = ROOT / "tests/stored/published-base/parts/twitter/seed-2"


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


def planned_estimates(task_name):
    """One for each cell that the study's config asks for, and that the paper might have."""

    def one(metric, *cell, **others):
        attack, budget = cell or ("", None)
        return Estimate(metric, np.full(3, 0.5), 10, attack=attack, budget=budget, **others)

    study = workstation()
    task = study.task_settings[task_name]
    regression = bool(task.dataset.grades)
    yield from map(one, ["train_size", "test_size", "classes", "pcc" if regression else "accuracy"])
    yield from [one("top5_accuracy")] * bool(task.vgg)
    for attack in (name for name in task.attacks if not is_adaptive(name)):
        for budget in task.attack(attack).all_budgets:
            cell = attack, budget
            yield one("score_gain" if regression else "fooling_rate", *cell)
            if is_avoiding(attack):
                continue
            for name in set(detectors_for(study, task, attack)) & set(paper.DETECTORS):
                if budget in detected_budgets(study, task, attack, name):
                    for protocol in ("paper", "all_attacks"):
                        yield one("best_f1", *cell, detector=name, protocol=protocol)
            if task.transfer:
                main = f"{task.main_attack}-{task.main_budget:g}"
                yield one("best_f1", *cell, detector="residue", protocol="paper", fitted_on=main)
            sized = task.attack(attack).continuous and budget in compared_budgets(task, attack)
            if task.victim and (sized or cell == (task.main_attack, task.main_budget)):
                yield from (one(metric, *cell) for metric in paper.SIZE_METRICS)


def made_up_part(task, seed, estimates, title=None, **settings):
    config = workstation().model_dump(mode="json") | {"tasks": [task], "seeds": [seed]}
    config["task_settings"][task]["title"] = title or task
    own = {"task": task, "seed": seed, "config": config | settings, "jobs": []}
    about = PROVENANCE.read(WORKSTATION_PART / "provenance.json") | own
    return Part(about, tabulate(estimates), CURVE_SCHEMA.empty_table().to_pandas())


def assembled(parts, title=None, **settings):
    made = [made_up_part(*key, estimates, title, **settings) for key, estimates in parts.items()]
    return Results(Summary.of(made))


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]
