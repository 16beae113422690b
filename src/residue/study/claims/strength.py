"""The residue detector's AUROC on an attack, read off at a given fooling rate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.evidence import Draws, Evidence, Side
from residue.study.config.keys import PAPERS_DETECTOR


class Point(NamedTuple):
    """An attack at one budget."""

    fooled: Draws
    auroc: Draws


def auroc_at(evidence: Evidence, task: str, attack: str, rate: float) -> Side:
    """For each seed whose budgets lie on both sides of `rate`."""
    return _read_off(evidence, task, attack, lambda _: np.array([rate]), rate)


def auroc_at_rate_of(evidence: Evidence, task: str, attack: str, other: Side) -> Side:
    """At another attack's fooling rate, in each seed and resample."""
    if not other.seeds:
        return other
    rate = round(other.value, 2)
    rates = {seed: one.draws for seed, one in other.seeds.items()}
    found = _read_off(
        evidence, task, attack, lambda seed: rates.get(seed, np.array([np.nan])), rate
    )
    return Side(found.seeds, f"both fool {rate:.0%}") if found.seeds else found


def _read_off(
    evidence: Evidence, task: str, attack: str, rates_of: Callable[[int], np.ndarray], rate: float
) -> Side:
    points = [
        (evidence.side(task, "fooling_rate", cell), evidence.auroc(task, cell, PAPERS_DETECTOR))
        for cell in evidence.cells(task, attack)
    ]
    curves: dict[int, list[Point]] = {}
    for rates, aurocs in points:
        for seed in sorted(rates.seeds.keys() & aurocs.seeds.keys()):
            curves.setdefault(seed, []).append(Point(rates.seeds[seed], aurocs.seeds[seed]))
    seeds = {
        seed: _interpolate(curve, rates_of(seed))
        for seed, curve in curves.items()
        if curve[0].fooled.draws[0]
        <= rates_of(seed)[0]
        <= max(point.fooled.draws[0] for point in curve)
    }
    if not seeds:
        why = f"the budgets of {attack} do not span a fooling rate of {rate:g}"
        return Side(note=f"{NOT_APPLICABLE}: {why}")
    return Side(seeds, next(aurocs.note for _, aurocs in points if aurocs.seeds))


def _interpolate(curve: Sequence[Point], rate: np.ndarray) -> Draws:
    """In each draw, linearly between the first budget that reaches `rate` and the one before it.

    A resample whose curve misses `rate` takes the nearest end. Leaving it out would narrow the
    interval.
    """
    count = len(rate) if len(rate) > 1 else None  # Two tasks may differ in their resamples.
    rates = np.stack([point.fooled.draws[:count] for point in curve])  # [budgets, draws]
    aurocs = np.stack([point.auroc.draws[:count] for point in curve])
    rate = rate[: rates.shape[1]]
    reached, each = rates >= rate, np.arange(rates.shape[1])
    upper = np.where(reached.any(0), reached.argmax(0), rates.argmax(0))
    lower = np.where(reached.any(0), np.maximum(upper - 1, 0), upper)
    start, span = rates[lower, each], rates[upper, each] - rates[lower, each]
    share = (rate - start) / np.where(span > 0, span, np.inf)
    values = (1 - share) * aurocs[lower, each] + share * aurocs[upper, each]
    return Draws(values, min(curve[end[0]].auroc.n for end in (lower, upper)))
