"""Equations 11 and 12: the residue plot, and N sigma, the gap between its two lines."""

from collections.abc import Iterator

import numpy as np

from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap, ratio
from residue.study.analysis.pca import Components, varies
from residue.study.evaluation.estimates import curve_point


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


def n_sigma(components: Components, pairs: Pairs, boot: Bootstrap) -> np.ndarray:
    """Equation 12, as [draws]: the mean gap between those lines, in the originals' spreads."""
    ids = pairs.originals.ids
    mean, spread = boot.mean_and_spread(_sizes(components, pairs.originals), ids)
    gaps = np.abs(boot.mean(_sizes(components, pairs.attacked), ids) - mean)
    return ratio(gaps, spread)[:, varies(spread[0])].mean(1)


def _sizes(components: Components, inputs: Features) -> np.ndarray:
    """The absolute coordinates of the centred embeddings, [inputs, components]."""
    return np.abs(components.coordinates(inputs.outputs.embeddings))
