"""A part holds the results of one task and seed. Parts are what is summed up, and published."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from residue.core.atomic import write_text
from residue.core.storage import VERSION_KEY
from residue.study.claims.catalogue import compare_claims
from residue.study.claims.evidence import Evidence
from residue.study.evaluation.estimates import CURVE_COLUMNS, CURVES, ESTIMATES, summarise
from residue.study.lineage.provenance import PROVENANCE, describe_study, tabulate_timings
from residue.study.report import earlier

EARLIER = "earlier_statistics"  # In the provenance of a part that has them.
COSTS = ["ms_a_text", "relative_cost"]
FRAMES = ("metrics", "curves", "timings")
MEASURES = {"budget", "x", "value", "low", "high", *COSTS}
DIGITS = "%.7g"


@dataclass(frozen=True)
class Part:
    about: dict[str, Any]
    estimates: pd.DataFrame
    curves: pd.DataFrame

    @staticmethod
    def read(folder: Path) -> "Part":
        about, file = PROVENANCE.read(folder / "provenance.json"), folder / "estimates.parquet"
        tables = ESTIMATES.read(file), CURVES.read(folder / "curves.parquet")
        if int(pq.read_schema(file).metadata[VERSION_KEY.encode()]) > 1:
            return Part(about, *tables)
        has_refits = bool(about["config"].get("refits"))
        return Part(about | {EARLIER: {"has_refits": has_refits}}, *earlier.mend(about, *tables))

    def write(self, folder: Path) -> None:
        """Each row names the `file` of a run that it came from, for `start_from` to go by."""
        for name, form in {"estimates": ESTIMATES, "curves": CURVES}.items():
            named = replace(form, schema=form.schema.append(pa.field("file", pa.string())))
            named.write(
                folder / f"{name}.parquet", getattr(self, name).reindex(columns=named.columns)
            )
        PROVENANCE.write(folder / "provenance.json", self.about)


@dataclass(frozen=True)
class Summary:
    provenance: dict[str, Any]
    metrics: pd.DataFrame
    curves: pd.DataFrame
    timings: pd.DataFrame

    @staticmethod
    def of(parts: Sequence[Part]) -> "Summary":
        def joined(name: str) -> pd.DataFrame:
            return pd.concat(
                getattr(part, name).assign(task=part.about["task"], seed=part.about["seed"])
                for part in parts
            )

        described, estimates = [part.about for part in parts], joined("estimates")
        study = describe_study(described)
        for summary, about in zip(study["parts"], described, strict=True):
            summary |= {key: about[key] for key in about.keys() & {EARLIER}}
        comparisons = compare_claims(Evidence(estimates, study["config"]))
        metrics = pd.concat([summarise(estimates), comparisons])
        frames = metrics, joined("curves")[CURVE_COLUMNS], tabulate_timings(described)
        return Summary(study, *map(_as_written, frames))

    @staticmethod
    def read(folder: Path) -> "Summary":
        """Names stay text, even a task called `NA` or `2024`."""
        types = defaultdict(
            lambda: "str", dict.fromkeys(MEASURES, "float"), seed="Int64", n="Int64"
        )
        blanks = {column: [""] for column in types}
        form: dict[str, Any] = {"dtype": types, "na_values": blanks, "keep_default_na": False}
        frames = (pd.read_csv(folder / f"{name}.csv", **form) for name in FRAMES)
        return Summary(PROVENANCE.read(folder / "provenance.json"), *map(_as_written, frames))

    def write(self, folder: Path) -> None:
        for name in FRAMES:
            text = getattr(self, name).to_csv(index=False, float_format=DIGITS, lineterminator="\n")
            write_text(folder / f"{name}.csv", text)
        PROVENANCE.write(folder / "provenance.json", self.provenance)


def _as_written(rows: pd.DataFrame) -> pd.DataFrame:
    """Numbers keep only the digits of their files, so that a view is the same from either."""
    cut = {
        column: np.char.mod(DIGITS, rows[column].to_numpy(float)).astype(float)
        for column in MEASURES.intersection(rows.columns)
    }
    return rows.assign(**cut).reset_index(drop=True)
