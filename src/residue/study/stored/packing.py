"""Write what a published part has besides its estimates. No text of a dataset is among it."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from residue.study.evaluation import scoring
from residue.study.evaluation.measures import MEASURES
from residue.study.stored.formats import CLEAN, EDITS, SCORES, read_attacks
from residue.study.stored.source import Source

Made = Sequence[dict[str, Any]]  # The jobs of one task and seed, each with the `file` that it made.


def pack_edits(made: Made, source: Source | None, keys: pd.DataFrame, folder: Path) -> None:
    files = defaultdict[str, list[Path]](list)
    for name in _stored_names(source, "attack"):
        files[name] += source.attacks(name) if source else []
    for job in made:
        if job["stage"] in ("attack_texts", "run_recipe"):
            files[job["attack"]].append(job["file"])
    for name, own in files.items():
        rows = [one for one in map(read_attacks, own) if one.edits.notna().all()]
        if rows:
            edits = _latest(rows, "id", "budget").drop(columns="key", errors="ignore")
            EDITS.write(folder / f"edits/{name}.parquet", edits.merge(keys[["id", "key"]], on="id"))


def pack_learned(made: Made, source: Source | None, folder: Path) -> None:
    files = [
        file for name in _stored_names(source, "attack") if source for file in source.learned(name)
    ]
    files += [job["file"] for job in made if job["stage"] == "learn_attack"]
    for file in files:
        (folder / "learned").mkdir(exist_ok=True)
        shutil.copyfile(file, folder / "learned" / file.name)


def pack_measures(made: Made, source: Source | None, folder: Path) -> None:
    files = defaultdict[tuple[str, str], list[Path]](list)
    for detector in _stored_names(source, "detector"):
        for attack in ("", *_stored_names(source, "attack")):
            if source and (not attack or source.attacks(attack)):
                files[detector, attack] += source.measures(detector, attack)
    for job in made:
        if job["stage"] == "measure_attacked" or (
            job["stage"] == "measure_clean" and job["origin"] == "task"
        ):
            files[job["detector"], job.get("attack", "")].append(job["file"])
    for (detector, attack), own in files.items():
        if own:
            rows = _latest(list(map(MEASURES.read, own)), "id", "budget")
            MEASURES.write(folder / f"measures/{detector}/{attack or CLEAN}.parquet", rows)


def pack_scores(made: Made, source: Source | None, taken: Sequence[str], folder: Path) -> None:
    tables = defaultdict(list)
    for file in filter(lambda one: "/detection/" in one, taken):
        assert source
        attack, detector = Path(file).with_suffix("").parts[-2:]
        if source.is_published:
            rows = SCORES.read(source.part / f"scores/{attack}.parquet")
            tables[attack].append(rows[rows.detector == detector])
        else:
            tables[attack].append(_scores(source.work / f"scores/{attack}/{detector}.parquet"))
    for job in made:
        if job["stage"] == "score_detector":
            tables[job["attack"]].append(_scores(job["file"]))
    for attack, own in tables.items():
        SCORES.write(folder / f"scores/{attack}.parquet", pd.concat(own))


def _scores(file: Path) -> pd.DataFrame:
    return scoring.SCORES.read(file).dropna(subset="score").assign(detector=file.stem)


def _stored_names(source: Source | None, kind: str) -> list[str]:
    jobs = source.about["jobs"] if source and source.about else []
    return list(dict.fromkeys(job[kind] for job in jobs if kind in job))


def _latest(tables: Sequence[pd.DataFrame], *key: str) -> pd.DataFrame:
    return pd.concat(tables).drop_duplicates(list(key), keep="last")
