"""Equations 11 and 12: the residue plot, and N sigma, the gap between its two lines."""

from collections.abc import Iterator

import numpy as np

from residue.core.keyed import keyed_integer
from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap, ratio
from residue.study.analysis.pca import NEGLIGIBLE, Components, varies
from residue.study.evaluation.estimates import Estimate, curve_point

FEWEST_PAIRS = 4


def residue_curves(components: Components, pairs: Pairs, boot: Bootstrap) -> Iterator[dict]:
    """Equation 11: the mean size of each component, before and after the attack."""
    if not len(pairs):
        return
    for curve, side in (
        ("residue_original", pairs.originals),
        ("residue_attacked", pairs.attacked),
    ):
        for rank, draws in enumerate(boot.mean(_sizes(components, side), side.ids).T):
            yield curve_point(curve, rank, draws)


def n_sigma(components: Components, pairs: Pairs, boot: Bootstrap) -> Estimate:
    """Equation 12: the mean gap between those lines, in the originals' spreads.

    Noise alone would give each absolute gap a size. So each half of the pairs measures the gaps in
    the directions that the other half finds. That errs low where a gap is too faint for half of the
    pairs to tell its sign, and the absolute gaps err high. The truth lies between, so the resamples
    take turns at the two, which gives Imbens and Manski's interval.
    """
    ids = pairs.originals.ids
    before, after = _sizes(components, pairs.originals), _sizes(components, pairs.attacked)
    if len(ids) < FEWEST_PAIRS or not (kept := varies(before.std(0))).any():
        return Estimate("n_sigma", n=len(ids), note=f"needs {FEWEST_PAIRS} pairs that differ")
    before, gaps = before[:, kept], (after - before)[:, kept]
    # Hedges's factor, without which dividing by the spread of few texts would inflate each gap.
    factor = np.sqrt(1 - 1 / len(ids)) * (1 - 3 / (4 * len(ids) - 5))
    spreads = boot.mean_and_spread(before, ids)[1] / factor
    spreads[spreads < NEGLIGIBLE * spreads[0]] = 0  # A resample of one text has only rounding.
    order = np.argsort([keyed_integer("sign", name) for name in ids])
    first, second = (boot.mean(gaps[half], ids[half]) for half in (order[::2], order[1::2]))
    crossed = (np.sign(first) * second + np.sign(second) * first) / 2
    low, high = (
        _centred(ratio(sizes, spreads).mean(1)) for sizes in (crossed, abs(boot.mean(gaps, ids)))
    )
    draws = np.where(np.arange(len(low)) % 2, high, low).clip(0)
    return Estimate("n_sigma", draws, len(ids), components.note)


def _centred(draws: np.ndarray) -> np.ndarray:
    """A resample has the data's noise as well as its own, and so is biased once more."""
    return np.r_[draws[0], draws[1:] - np.nanmedian(draws[1:]) + draws[0]]


def _sizes(components: Components, inputs: Features) -> np.ndarray:
    """The absolute coordinates of the centred embeddings, [inputs, components]."""
    return np.abs(components.coordinates(inputs.outputs.embeddings))
