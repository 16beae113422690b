"""Score attacks of texts that a detector was not fitted on, and judge it under each protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.core.storage import TableFormat
from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import Fit, Fitted, PairsAt, at
from residue.study.evaluation.protocols import DEPLOYED_METRICS, FITS, PAIRED_METRICS, deployed
from residue.study.evaluation.refitting import paired_with_refits, with_refits

SCHEMA = pa.schema(
    [
        ("budget", pa.float64()),
        # The protocol whose pairs the detector was fitted on. `deployed` uses `paper`'s fit.
        ("fit", pa.string()),
        # What a side score adds to the detector's name.
        ("suffix", pa.string()),
        ("id", pa.string()),
        ("attacked", pa.bool_()),
        ("successful", pa.bool_()),  # Whether this input's attack is, in the rows of both.
        ("score", pa.float64()),
        # Where there could be no fit, one row has the reason here, and no id or score.
        ("note", pa.string()),
    ]
)
SCORES = TableFormat("a detector's scores", 1, SCHEMA)


class Scores(NamedTuple):
    """Of one fit and its refits, by suffix: each is [fits, inputs]."""

    clean: dict[str, np.ndarray]
    attacked: dict[str, np.ndarray]


@dataclass
class Scorer:
    """Reads the folder that `fit_budgets` wrote, and no training input."""

    name: str
    detector: Detector
    folder: str | Path
    clean: Features  # The scored split's.
    seed: int
    boot: Bootstrap
    # To fit on the scored pairs too, as the protocol `in_sample` does: with how many refits.
    in_sample_refits: int | None = None
    # The last fit that was read, with its scores of `clean`. A shared one is so read only once.
    _last: dict[Path, tuple[Fitted, dict[str, np.ndarray]]] = field(default_factory=dict)

    def score_budgets(
        self, pairs_at: PairsAt, budgets: Sequence[float | None]
    ) -> tuple[pd.DataFrame, list[Estimate]]:
        """The fits' own scores as rows of `SCORES`, and the estimates of every protocol."""
        rows, estimates = list[pd.DataFrame](), list[Estimate]()
        for budget in budgets:
            pairs = pairs_at(budget)
            found = dict(self._under_each_fit(pairs, budget))
            for fit, scores in found.items():
                rows += [own.assign(budget=budget, fit=fit) for own in self._rows(scores, pairs)]
            estimates += [
                replace(one, budget=budget, protocol=protocol)
                for protocol, fit in FITS.items()
                if fit in found
                for one in self._judge(protocol, found[fit], pairs)
            ]
        return pd.concat(rows).reindex(columns=SCORES.columns), estimates

    def _under_each_fit(
        self, pairs: Pairs, budget: float | None
    ) -> Iterator[tuple[str, Scores | CannotFit]]:
        known: dict[Path | None, Scores | CannotFit] = {}
        for fit in dict.fromkeys(FITS.values()):
            place = None if fit == "in_sample" else at(self.folder, budget, fit)
            if place is None and self.in_sample_refits is None:
                continue
            if place not in known:
                try:
                    self.detector.check_applies(pairs.attacked)
                    fitted, clean = self._read(place) if place else self._fit_in_sample(pairs)
                    known[place] = Scores(clean, _by_suffix(fitted, pairs.attacked))
                except CannotFit as error:
                    known[place] = error
            yield fit, known[place]

    def _read(self, place: Path) -> tuple[Fitted, dict[str, np.ndarray]]:
        if place not in self._last:
            fitted = Fitted.load(self.detector, place)
            self._last = {place: (fitted, _by_suffix(fitted, self.clean))}
        return self._last[place]

    def _fit_in_sample(self, pairs: Pairs) -> tuple[Fitted, dict[str, np.ndarray]]:
        data = FittingData(pairs[pairs.successful], self.clean, self.seed)
        fitted = Fit(self.detector).with_refits(data, self.in_sample_refits or 0)
        return fitted, _by_suffix(fitted, self.clean)

    def _rows(self, scores: Scores | CannotFit, pairs: Pairs) -> Iterator[pd.DataFrame]:
        if isinstance(scores, CannotFit):
            yield pd.DataFrame({"suffix": [""], "note": str(scores)})
            return
        for attacked, inputs in ((False, self.clean), (True, pairs.attacked)):
            for suffix, own in scores[attacked].items():
                rows = pd.DataFrame({"id": inputs.ids, "score": own[0].copy()})
                successful = rows.id.isin(pairs.originals.ids[pairs.successful])
                yield rows.assign(suffix=suffix, attacked=attacked, successful=successful)

    def _judge(self, protocol: str, scores: Scores | CannotFit, pairs: Pairs) -> Iterator[Estimate]:
        if isinstance(scores, CannotFit):
            for metric in DEPLOYED_METRICS if protocol == "deployed" else PAIRED_METRICS:
                yield Estimate(metric, note=str(scores), detector=self.name)
            return
        rows = pairs.changed if protocol == "all_attacks" else pairs.successful
        ids, clean_ids = pairs.originals.ids[rows], pd.Index(self.clean.ids)

        def as_deployed(attacked: np.ndarray, clean: np.ndarray, boot: Bootstrap) -> list[Estimate]:
            sides = pd.DataFrame(attacked.T, ids), pd.DataFrame(clean.T, clean_ids)
            return deployed(*sides, self.seed, boot)

        for suffix, clean in scores.clean.items():
            attacked = scores.attacked[suffix][:, rows]
            if protocol == "deployed":
                found = with_refits(as_deployed, attacked, clean, self.boot)
            else:
                originals = clean[:, clean_ids.get_indexer(pd.Index(ids))]
                found = paired_with_refits(attacked, originals, ids, self.boot)
            yield from (replace(one, detector=self.name + suffix) for one in found)


def _by_suffix(fitted: Fitted, inputs: Features) -> dict[str, np.ndarray]:
    """The detector's own scores, then each of its side scores."""
    sides = [one.side_scores(inputs) for one in (fitted.detector, *fitted.refits)]
    found = {"": fitted.score(inputs)}
    found |= {f"_{name}": np.stack([own[name] for own in sides]) for name in sides[0]}
    if not all(np.isfinite(scores).all() for scores in found.values()):
        raise ValueError(f"{type(fitted.detector).__name__} gave a score that is not finite")
    return found
