"""The residue detector's AUROC on an attack, read off at a given fooling rate."""

from collections.abc import Sequence

import numpy as np

from residue.claims.evidence import Evidence, Measured, Side
from residue.config import PAPERS_DETECTOR


def auroc_at(evidence: Evidence, task: str, attack: str, rate: float) -> Side:
    """For each seed whose budgets lie on both sides of `rate`."""
    points = [
        (evidence.side(task, "fooling_rate", cell), evidence.auroc(task, cell, PAPERS_DETECTOR))
        for cell in evidence.cells(task, attack)
    ]
    curves: dict[int, list[tuple[Measured, Measured]]] = {}
    for rates, aurocs in points:
        for seed in sorted(rates.seeds.keys() & aurocs.seeds.keys()):
            curves.setdefault(seed, []).append((rates.seeds[seed], aurocs.seeds[seed]))
    seeds = {
        seed: _interpolate(curve, rate)
        for seed, curve in curves.items()
        if curve[0][0].draws[0] <= rate <= max(fooled.draws[0] for fooled, _ in curve)
    }
    if not seeds:
        return Side(note=f"n/a: the budgets of {attack} do not span a fooling rate of {rate:g}")
    return Side(seeds, next(aurocs.note for _, aurocs in points if aurocs.seeds))


def _interpolate(curve: Sequence[tuple[Measured, Measured]], rate: float) -> Measured:
    """In each draw, linearly between the first budget that reaches `rate` and the one before it.

    A resample whose curve misses `rate` takes the nearest end. Leaving it out would narrow the
    interval.
    """
    rates, aurocs = (np.stack([point[at].draws for point in curve]) for at in (0, 1))
    reached, draws = rates >= rate, np.arange(rates.shape[1])
    upper = np.where(reached.any(0), reached.argmax(0), rates.argmax(0))
    lower = np.where(reached.any(0), np.maximum(upper - 1, 0), upper)
    start, span = rates[lower, draws], rates[upper, draws] - rates[lower, draws]
    share = (rate - start) / np.where(span > 0, span, np.inf)
    values = (1 - share) * aurocs[lower, draws] + share * aurocs[upper, draws]
    return Measured(values, min(curve[end[0]][1].n for end in (lower, upper)))
