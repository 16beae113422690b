"""How well scores separate attacks from clean inputs, for all of a bootstrap's draws at once."""

from dataclasses import dataclass

import numpy as np

from residue.stats.bootstrap import chunks, ratio

FALSE_ALARM_PERCENTS = (1, 5, 10)


@dataclass(frozen=True)
class Weighted:
    scores: np.ndarray  # [inputs]
    weights: np.ndarray  # [draws, inputs]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray) -> "Weighted":
        return Weighted(self.scores[rows], self.weights[:, rows])

    @staticmethod
    def once(scores: np.ndarray) -> "Weighted":
        return Weighted(scores, np.ones((1, len(scores)), np.uint8))

    @property
    def total(self) -> np.ndarray:
        return self.weights.sum(1, dtype=np.int64)

    def reaching(self, thresholds: np.ndarray, draws: slice = slice(None)) -> np.ndarray:
        """The weight of the inputs whose score is at least each threshold: [draws, thresholds]."""
        order = np.argsort(-self.scores)
        running = np.pad(self.weights[draws][:, order], ((0, 0), (1, 0))).cumsum(1, np.int32)
        return running[:, np.searchsorted(-self.scores[order], -thresholds, "right")]

    def above(self, thresholds: np.ndarray) -> np.ndarray:
        """The weight of the inputs whose score exceeds each draw's own threshold."""
        return (self.weights * (self.scores > thresholds[:, None])).sum(1, dtype=np.int64)

    def cut(self, percent: int) -> np.ndarray:
        """For each draw, the lowest threshold that at most `percent` of the weight exceeds."""
        levels = np.append(np.unique(self.scores)[::-1], -np.inf)
        allowed = self.total * percent // 100
        passed = [
            (self.reaching(levels[:-1], draws) <= allowed[draws, None]).sum(1)
            for draws in chunks(self.weights)
        ]
        return np.where(self.total > 0, levels[np.concatenate(passed)], np.nan)


def roc_metrics(attacks: Weighted, clean: Weighted) -> dict[str, np.ndarray]:
    """The draws of `best_f1`, `auroc` and each `tpr_at_<percent>`."""
    thresholds = _thresholds(attacks, clean)
    largest = max(attacks.weights, clean.weights, key=np.size)
    parts = [
        _from_counts(attacks.reaching(thresholds, draws), clean.reaching(thresholds, draws))
        for draws in chunks(largest)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def best_threshold(scores: np.ndarray, attacked: np.ndarray) -> float:
    """Flagging the scores that reach it gives the best F1.

    It lies halfway to the next lower score. At the lowest flagged score itself, it would leave an
    attacker the whole gap.
    """
    attacks, clean = Weighted.once(scores[attacked]), Weighted.once(scores[~attacked])
    thresholds = _thresholds(attacks, clean)
    best = _f1(attacks.reaching(thresholds), clean.reaching(thresholds))[0].argmax()
    return float(thresholds[best : best + 2].mean())


def best_column(scores: np.ndarray, attacked: np.ndarray) -> int:
    """Which column of `scores` [inputs, options] has the best F1, and among those, AUROC."""
    results = [
        roc_metrics(Weighted.once(column[attacked]), Weighted.once(column[~attacked]))
        for column in scores.T
    ]
    merits = [(result["best_f1"][0], result["auroc"][0]) for result in results]
    return merits.index(max(merits))


def _thresholds(attacks: Weighted, clean: Weighted) -> np.ndarray:
    """From one that flags nothing down to one that flags everything."""
    return np.unique(np.concatenate([attacks.scores, clean.scores, [np.inf]]))[::-1]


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
