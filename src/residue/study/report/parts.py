"""A part holds the results of one task and seed. Parts are what is summed up, and published."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from residue.core.atomic import write_text
from residue.core.storage import VERSION_KEY
from residue.study.claims.catalogue import compare_claims
from residue.study.claims.evidence import Evidence
from residue.study.evaluation.estimates import CURVE_COLUMNS, CURVES, ESTIMATES, summarise
from residue.study.provenance import PROVENANCE, describe_study, tabulate_timings
from residue.study.report import earlier

EARLIER = "earlier_statistics"  # In the provenance of a part that has them.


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
    files: dict[str, str]  # The text of metrics.csv, curves.csv and timings.csv.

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
        tables = {
            "metrics.csv": pd.concat([summarise(estimates), comparisons]),
            "curves.csv": joined("curves")[CURVE_COLUMNS],
            "timings.csv": tabulate_timings(described),
        }
        form: dict[str, Any] = {"index": False, "float_format": "%.7g", "lineterminator": "\n"}
        return Summary(study, {name: table.to_csv(**form) for name, table in tables.items()})

    @staticmethod
    def read(folder: Path) -> "Summary":
        names = ("metrics.csv", "curves.csv", "timings.csv")
        files = {name: (folder / name).read_text(encoding="utf-8") for name in names}
        return Summary(PROVENANCE.read(folder / "provenance.json"), files)

    def write(self, folder: Path) -> None:
        for name, text in self.files.items():
            write_text(folder / name, text)
        PROVENANCE.write(folder / "provenance.json", self.provenance)
