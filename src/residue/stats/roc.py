"""How well scores separate attacks from clean inputs, for all of a bootstrap's draws at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from residue.stats.bootstrap import chunks, ratio

FALSE_ALARM_PERCENTS = (1, 5, 10)


@dataclass(frozen=True)
class Weighted:
    """The draws differ in their weights, as resamples do, or else in their scores, as refits do."""

    scores: np.ndarray  # [inputs], or [draws, inputs]
    weights: np.ndarray  # [draws, inputs], or [1, inputs]

    def __getitem__(self, rows: np.ndarray) -> "Weighted":
        return Weighted(self.scores[..., rows], self.weights[:, rows])

    @staticmethod
    def once(scores: np.ndarray) -> "Weighted":
        return Weighted(scores, np.ones((1, scores.shape[-1]), np.uint8))

    @property
    def total(self) -> np.ndarray:
        return self.weights.sum(1, dtype=np.int64)

    def above(self, thresholds: np.ndarray) -> np.ndarray:
        """The weight of the inputs whose score exceeds each draw's own threshold."""
        return (self.weights * (self.scores > thresholds[:, None])).sum(1, dtype=np.int64)

    def cut(self, percent: int) -> np.ndarray:
        """For each draw, the lowest threshold that at most `percent` of the weight exceeds."""
        cuts = []
        for levels, (reached,) in _descending(self):
            within = reached <= reached[:, -1:].astype(np.int64) * percent // 100
            cuts.append(np.take_along_axis(levels, within.argmin(1)[:, None], 1)[:, 0])
        return np.where(self.total > 0, np.concatenate(cuts), np.nan)


def roc_metrics(attacks: Weighted, clean: Weighted) -> dict[str, np.ndarray]:
    """The draws of `best_f1`, `auroc` and each `tpr_at_<percent>`."""
    parts = [_from_counts(*reached) for _, reached in _descending(attacks, clean)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def best_threshold(scores: np.ndarray, attacked: np.ndarray) -> float:
    """Flagging the scores that reach it gives the best F1.

    It lies halfway to the next lower score. At the lowest flagged score itself, it would leave an
    attacker the whole gap.
    """
    [(levels, reached)] = _descending(*map(Weighted.once, (scores[attacked], scores[~attacked])))
    best = _f1(*reached)[0].argmax()
    return float(levels[0, best : best + 2].mean())


def best_column(scores: np.ndarray, attacked: np.ndarray) -> int:
    """Which column of `scores` [inputs, options] has the best F1, and among those, AUROC."""
    results = [
        roc_metrics(Weighted.once(column[attacked]), Weighted.once(column[~attacked]))
        for column in scores.T
    ]
    merits = [(result["best_f1"][0], result["auroc"][0]) for result in results]
    return merits.index(max(merits))


def _descending(*groups: Weighted) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """For each run of draws: the scores from infinity down, and each group's weight so far.

    A tie counts only at its last place, since no threshold could part it.
    """
    scores = np.hstack([np.atleast_2d(group.scores) for group in groups])
    weights = np.hstack([group.weights for group in groups])
    owners = np.repeat(np.arange(len(groups)), [group.weights.shape[1] for group in groups])
    for draws in chunks(max(scores, weights, key=len)):
        own, counts = (rows[draws] if len(rows) > 1 else rows for rows in (scores, weights))
        order = np.argsort(-own)
        levels = np.insert(np.take_along_axis(own, order, 1).astype(float), 0, np.inf, 1)
        counts = counts.take(order, 1).reshape(max(len(own), len(counts)), len(owners))
        tied = levels[:, :-1] == levels[:, 1:]
        reached = [np.zeros((len(counts), len(owners) + 1), np.int32) for _ in groups]
        for group, running in enumerate(reached):
            np.cumsum(counts * (owners[order] == group), 1, np.int32, running[:, 1:])
            if tied.any():
                running[:, :-1] *= ~tied
                np.maximum.accumulate(running, 1, out=running)
        yield levels, reached


def _f1(caught: np.ndarray, alarms: np.ndarray) -> np.ndarray:
    """2 TP / (TP + FP + P), [draws, thresholds]. The last threshold flags all, so its TP is P."""
    return 2 * caught / np.maximum(caught + alarms + caught[:, -1:], 1)


def _from_counts(caught: np.ndarray, alarms: np.ndarray) -> dict[str, np.ndarray]:
    attacks, clean = caught[:, -1].astype(np.int64), alarms[:, -1].astype(np.int64)
    # Twice the area under the ROC curve, by trapezoids, in whole counts. A tie counts half.
    area = np.einsum("dt,dt->d", np.diff(alarms), caught[:, 1:] + caught[:, :-1], dtype=np.int64)
    metrics = {
        "best_f1": np.where(attacks > 0, _f1(caught, alarms).max(1), np.nan),
        "auroc": ratio(area, 2 * attacks * clean),
    }
    for percent in FALSE_ALARM_PERCENTS:
        # The lowest threshold that stays within the false alarms allowed.
        last = (alarms <= (clean * percent // 100)[:, None]).sum(1) - 1
        metrics[f"tpr_at_{percent}"] = ratio(caught[np.arange(len(caught)), last], attacks)
    return metrics
