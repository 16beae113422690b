"""How good a victim is (Table 2), and what an attack does to it (Tables 3 and 5)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.protocols import NO_SUCCESS
from residue.text.words import all_words
from residue.victims.outputs import Outputs


def dataset_sizes(inputs: pd.DataFrame, classes: int) -> list[Estimate]:
    sizes = {f"{split}_size": (inputs.split == split).sum() for split in ("train", "dev", "test")}
    return [
        Estimate(name, np.array([size])) for name, size in {**sizes, "classes": classes}.items()
    ]


def performance(clean: Features, boot: Bootstrap) -> Estimate:
    if not clean.outputs.is_regression:
        return Estimate("accuracy", boot.mean(clean.correct, clean.ids), len(clean))
    draws = boot.correlation(clean.outputs.predictions, clean.rows.label.to_numpy(), clean.ids)
    note = "the scores or the grades are all equal" if np.isnan(draws[0]) else ""
    return Estimate("pcc", draws, len(clean), note)


def top5_accuracy(clean: Features, boot: Bootstrap) -> Estimate:
    best = np.argsort(-clean.outputs.logits, axis=1)[:, :5]
    among = (best == clean.rows.label.to_numpy()[:, None]).any(1)
    return Estimate("top5_accuracy", boot.mean(among, clean.ids), len(clean))


def impact(pairs: Pairs, boot: Bootstrap) -> list[Estimate]:
    if pairs.originals.outputs.is_regression:
        before, after = pairs.originals.outputs.predictions, pairs.attacked.outputs.predictions
        values = {"score_gain": after - before, "mean_score": after}
    else:
        pairs = pairs[pairs.originals.correct]
        values = {"fooling_rate": pairs.successful}
    values["mean_queries"] = pairs.attacked.rows.queries.to_numpy(float)
    return [_mean(metric, values[metric], pairs, boot) for metric in values]


def words_changed(pairs: Pairs, boot: Bootstrap) -> Estimate:
    """The mean share of a text's words that a success edits. `pairs` must have their edits."""
    if not len(pairs := pairs[pairs.successful]):
        return Estimate("share_words_changed", n=0, note=NO_SUCCESS)
    words = np.array([len(all_words(text)) for text in pairs.originals.texts])
    shares = (pairs.attacked.rows.edits.map(len).to_numpy() / words.clip(1)).clip(max=1)
    return _mean("share_words_changed", shares, pairs, boot)


def impact_avoiding(
    flags: Callable[[Outputs], np.ndarray] | None, name: str, pairs: Pairs, boot: Bootstrap
) -> list[Estimate]:
    """A detector that flags everything stops every attack, so its false alarms stand beside."""
    estimates = impact(pairs, boot)
    if flags is None:
        note = "no successful attack to fit the avoided detector on"
        return [Estimate(one.metric, note=note) for one in estimates]
    flagged = _mean("originals_flagged", flags(pairs.originals.outputs), pairs, boot)
    return [*estimates, replace(flagged, detector=name)]


def impact_adaptive(evasions: pd.DataFrame, boot: Bootstrap) -> list[Estimate]:
    """The share that fooled the victim unflagged: with the detector in mind, and without."""
    values = {"fooling_rate": evasions.text.notna(), "fooling_rate_plain": evasions.plain}
    if "avoiding" in evasions and evasions.avoiding.notna().any():
        values["fooling_rate_avoiding"] = evasions.avoiding
    if evasions.empty:
        note = "no fitted detector to adapt to, or no text that the victim got right"
        return [Estimate(metric, n=0, note=note) for metric in values]
    return [
        Estimate(metric, boot.mean(found.to_numpy(bool), evasions.id.to_numpy()), len(evasions))
        for metric, found in values.items()
    ]


def _mean(metric: str, values: np.ndarray, pairs: Pairs, boot: Bootstrap) -> Estimate:
    if not len(pairs):
        return Estimate(metric, n=0, note="the victim got none of the attacked inputs right")
    return Estimate(metric, boot.mean(values, pairs.originals.ids), len(pairs))
