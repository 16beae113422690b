"""Which attacks are set against which clean inputs. `docs/method.md` defines each protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from residue.core.keyed import keyed_integer
from residue.detectors.base import Detector
from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap, ratio
from residue.stats.roc import FALSE_ALARM_PERCENTS, Weighted, roc_metrics
from residue.study.evaluation.estimates import Estimate

# Each protocol, and the one whose fit it uses.
FITS = {
    "paper": "paper",
    "all_attacks": "all_attacks",
    "deployed": "paper",
    "in_sample": "in_sample",
}
PAIRED_METRICS = ["best_f1", "auroc", *(f"tpr_at_{percent}" for percent in FALSE_ALARM_PERCENTS)]
DEPLOYED_METRICS = [
    "auroc",
    *(f"{rate}_at_{percent}" for percent in FALSE_ALARM_PERCENTS for rate in ("tpr", "fpr")),
]
NEGATIVES_FOR_ONE_PERCENT = 1000
# The false alarms at which harmless swaps and an adaptive attacker are judged.
USUAL_PERCENT = 5
NO_SUCCESS = "no successful attack to score"

# Scores, with a column for each fit if there are several.
ById: TypeAlias = pd.Series | pd.DataFrame


def paired(
    attacked: np.ndarray, originals: np.ndarray, ids: np.ndarray, boot: Bootstrap
) -> list[Estimate]:
    """Best F1, AUROC and the shares caught, from the scores [pairs] of attacks and originals."""
    if not len(ids):
        return [Estimate(metric, n=0, note=NO_SUCCESS) for metric in PAIRED_METRICS]
    weights = boot.weights(ids)
    metrics = roc_metrics(Weighted(attacked, weights), Weighted(originals, weights))
    return list(_with_enough_negatives(metrics, len(ids)))


def deployed(attacked: ById, clean: ById, seed: int, boot: Bootstrap) -> list[Estimate]:
    """Set a threshold on one half's clean inputs and apply it to the other half; swap, and pool."""
    if attacked.empty or len(clean) < 2:
        note = NO_SUCCESS if attacked.empty else "too few clean inputs to set a threshold"
        return [Estimate(metric, n=0, note=note) for metric in DEPLOYED_METRICS]
    attacks, negatives = (
        Weighted(scores.to_numpy().T, boot.weights(scores.index.to_numpy()))
        for scores in (attacked, clean)
    )
    first_half = sorted(clean.index, key=lambda name: keyed_integer("half", seed, name))[::2]
    attack_half, clean_half = attacked.index.isin(first_half), clean.index.isin(first_half)
    metrics = {"auroc": roc_metrics(attacks, negatives)["auroc"]}
    for percent in FALSE_ALARM_PERCENTS:
        caught, alarms = np.zeros((2, len(metrics["auroc"])))
        for half in (True, False):
            thresholds = negatives[clean_half == half].cut(percent)
            caught += attacks[attack_half != half].above(thresholds)
            alarms += negatives[clean_half != half].above(thresholds)
        metrics[f"tpr_at_{percent}"] = ratio(caught, attacks.total)
        metrics[f"fpr_at_{percent}"] = ratio(alarms, negatives.total)
    return list(_with_enough_negatives(metrics, len(clean)))


def adaptive_threshold(clean: np.ndarray) -> float:
    """One cut on all the clean scores. Unlike those of `deployed`, it is not resampled."""
    return float(Weighted.once(clean).cut(USUAL_PERCENT)[0])


def harmless_flagged(
    fitted: Detector | None, swaps: Pairs, clean: Features, seed: int, boot: Bootstrap
) -> Estimate:
    """`deployed`, with swaps that changed no prediction in the place of attacks."""
    empty = Estimate("harmless_flagged", protocol="deployed")
    harmless = swaps.attacked[swaps.harmless]
    if fitted is None or not len(harmless):
        return empty.noting("no harmless swap to score" if fitted else "the detector has no fit")
    of_swaps, of_clean = (pd.Series(fitted.score(side), side.ids) for side in (harmless, clean))
    found = {one.metric: one for one in deployed(of_swaps, of_clean, seed, boot)}
    share = found[f"tpr_at_{USUAL_PERCENT}"]
    return replace(empty, draws=share.draws, n=len(harmless), note=share.note)


def _with_enough_negatives(metrics: dict[str, np.ndarray], negatives: int) -> Iterator[Estimate]:
    for metric, draws in metrics.items():
        if metric.endswith("_at_1") and negatives < NEGATIVES_FOR_ONE_PERCENT:
            note = f"needs {NEGATIVES_FOR_ONE_PERCENT} clean inputs"
            yield Estimate(metric, n=negatives, note=note)
        else:
            yield Estimate(metric, draws, negatives)
