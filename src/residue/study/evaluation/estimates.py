"""Estimates with their bootstrap draws, and the rows of `metrics.csv` that they become."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.core.storage import TableFormat
from residue.stats.intervals import interval, limits, over_seeds

KEY_COLUMNS = ["attack", "budget", "protocol", "detector", "fitted_on", "metric"]
METRIC_COLUMNS = ["task", "seed", *KEY_COLUMNS, "value", "low", "high", "n", "note"]
CURVE_COLUMNS = ["task", "seed", "attack", "budget", "curve", "x", "value", "low", "high"]
# Tables round again, to three decimals. From four, 27/41 would be shown as 0.658 and not 0.659.
DECIMALS = 7
RESAMPLE_DECIMALS = 4  # They only give intervals, and are most of a part's size.

SCHEMA = pa.schema(
    [
        *((name, pa.float64() if name == "budget" else pa.string()) for name in KEY_COLUMNS),
        # The value, then one for each resample. They let seeds be averaged, and cells be
        # compared, inside each resample, long after the scores are gone.
        ("draws", pa.list_(pa.float64())),
        ("n", pa.int64()),
        ("note", pa.string()),
    ]
)
CURVE_SCHEMA = pa.schema(
    (name, pa.string() if name in ("attack", "curve") else pa.float64())
    for name in CURVE_COLUMNS[2:]
)
# Format 1 has the same columns, from earlier statistics: see `report/earlier.py`.
ESTIMATES = TableFormat("estimates", 2, SCHEMA)
CURVES = TableFormat("curves", 1, CURVE_SCHEMA)


@dataclass(frozen=True)
class Estimate:
    metric: str
    draws: np.ndarray = field(default_factory=lambda: np.array([np.nan]))
    n: int | None = None
    note: str = ""
    attack: str = ""
    budget: float | None = None
    protocol: str = ""
    detector: str = ""
    fitted_on: str = ""

    def noting(self, *notes: str) -> "Estimate":
        return replace(self, note="; ".join(filter(None, dict.fromkeys([self.note, *notes]))))


def tabulate(estimates: Iterable[Estimate]) -> pd.DataFrame:
    rows = [{**vars(one), "draws": one.draws.astype(float)} for one in estimates]
    return pd.DataFrame(rows, columns=SCHEMA.names).astype({"budget": float, "n": "Int64"})


def rounded(estimates: pd.DataFrame) -> pd.DataFrame:
    """As a part keeps them."""
    draws = [
        np.r_[own[:1].round(DECIMALS), own[1:].round(RESAMPLE_DECIMALS)] for own in estimates.draws
    ]
    return estimates.assign(draws=pd.Series(draws, estimates.index, object))


def leads(estimates: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each detector's AUROC less that of `reference`, in the same resamples."""
    aurocs = estimates[(estimates.metric == "auroc") & (estimates.draws.map(len) > 1)]
    cell, is_base = ["attack", "budget", "protocol"], aurocs.detector == reference
    bases = aurocs[is_base].rename(columns={"draws": "base"})[[*cell, "base"]]
    both = aurocs[~is_base].merge(bases, on=cell)
    return both.assign(metric=f"auroc_minus_{reference}", draws=both.draws - both.pop("base"))


def curve_point(
    curve: str, x: int, draws: np.ndarray, metric: str = "", n: int | None = None
) -> dict[str, float | str]:
    low, high = interval(draws, metric, n)
    return {"curve": curve, "x": x, "value": draws[0], "low": low, "high": high}


def tabulate_curves(points: Iterable[dict], attack: str, budget: float) -> pd.DataFrame:
    rows = [{**point, "attack": attack, "budget": budget} for point in points]
    return pd.DataFrame(rows, columns=CURVE_SCHEMA.names)


def summarise(estimates: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, seed and cell. A task with several seeds also gets their means."""
    rows = estimates.to_dict("records")
    for _, own in estimates.reset_index(drop=True).groupby("task", sort=False):
        if (count := own.seed.nunique()) > 1:
            cells = defaultdict(list)
            for at, cell in own.groupby(KEY_COLUMNS, dropna=False, sort=False).ngroup().items():
                cells[cell].append(rows[at])
            rows += [_average(seeds, count) for seeds in cells.values()]
    for row in rows:
        draws = np.asarray(row["draws"], float)
        row["value"] = draws[0]
        row["low"], row["high"] = interval(
            draws, row["metric"], None if pd.isna(row["n"]) else row["n"]
        )
    metrics = pd.DataFrame(rows, columns=METRIC_COLUMNS).round({"value": DECIMALS})
    return metrics.round({"low": DECIMALS, "high": DECIMALS}).astype(
        {"seed": "Int64", "n": "Int64"}
    )


def _average(seeds: list[dict], of: int) -> dict:
    if not (measured := [row for row in seeds if not np.isnan(row["draws"][0])]):
        return {**seeds[0], "seed": None}
    first = measured[0]
    notes = [first["note"], seeds_note([row["seed"] for row in measured], of)]
    return {
        **first,
        "seed": None,
        "draws": over_seeds([row["draws"] for row in measured], limits(first["metric"])),
        "n": min((row["n"] for row in measured if pd.notna(row["n"])), default=None),
        "note": "; ".join(filter(None, notes)),
    }


def seeds_note(seeds: Sequence[int], of: int) -> str:
    """Names the seeds behind a mean, unless they are all `of` the task's."""
    names = ", ".join(map(str, seeds))
    return f"only seed{'s' * (len(seeds) > 1)} {names}" if len(seeds) < of else ""


def cell_name(attack: str, budget: float | None) -> str:
    """An attack at a budget, as `fitted_on` spells it."""
    return attack if budget is None or np.isnan(budget) else f"{attack}-{budget:g}"
