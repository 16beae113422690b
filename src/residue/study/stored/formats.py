"""The files that a published part has besides its estimates. `docs/formats.md` describes them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from residue.attacks.records import RECORDS
from residue.core.storage import JsonFormat, TableFormat
from residue.study.stored.texts import NAMES

ANSWERS = TableFormat(
    "a victim's answers", 1, pa.schema([*NAMES, ("logits", pa.list_(pa.float32()))])
)
EDITS = TableFormat(
    "an attack's edits",
    1,
    pa.schema([*NAMES, *(one for one in RECORDS.schema if one.name not in ("id", "text"))]),
)
SCORES = TableFormat(
    "the detectors' scores",
    1,
    pa.schema(
        [
            *(("detector", pa.string()), ("suffix", pa.string())),
            *(("budget", pa.float64()), ("fit", pa.string())),
            *(("id", pa.string()), ("attacked", pa.bool_()), ("successful", pa.bool_())),
            ("score", pa.float32()),
        ]
    ),
)
CLEAN = "clean-texts"  # Among the files of measures, which are otherwise named for an attack.
HASHES, HASHES_FILE = JsonFormat("the hashes of a part's files", 1), "hashes.json"


def read_attacks(file: str | Path) -> pd.DataFrame:
    """A results folder has the attacked texts too. A published study has only the edits."""
    return (EDITS if Path(file).parent.name == "edits" else RECORDS).read(file)


def file_hashes(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    def digest(file: Path) -> str:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()

    return {file.relative_to(folder).as_posix(): digest(file) for file in sorted(files)}


def seal(part: Path, pretrained: list[str]) -> None:
    files = (file for file in part.rglob("*") if file.is_file() and file.name != HASHES_FILE)
    HASHES.write(part / HASHES_FILE, {"pretrained": pretrained, "files": file_hashes(part, files)})


def pretrained_hashes(folder: Path) -> list[str]:
    """Of a model's weights."""
    weights = (file for file in folder.iterdir() if file.suffix in (".safetensors", ".bin"))
    return list(file_hashes(folder, weights).values())
