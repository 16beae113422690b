"""The flags that several commands share, and the checks of their values."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from residue.core.errors import ResidueError
from residue.tables.labels import LabelsAre

FORMATS = "CSV, TSV, JSONL, Parquet or XLSX"
WORDNET_FILES = ("lexnames", "index.noun", "data.noun", "noun.exc")

Model = Annotated[str, typer.Option(metavar="NAME", help="A hub name or a folder.")]
Data = Annotated[Path, typer.Option(metavar="FILE", help=f"Labelled texts: {FORMATS}.")]
CsvOut = Annotated[Path, typer.Option(metavar="FILE.csv", help="Gets one row an input row.")]
Budget = Annotated[int, typer.Option(metavar="N", help="The most edits to a text.")]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of texts.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="If not UTF-8, as cp1252.")]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help="The first row is data. Columns are then 1, 2, ...")
]
LabelReading = Annotated[
    LabelsAre, typer.Option(help="For a model whose class names are themselves numbers.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="For whatever is drawn by lot.")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(help="auto takes a GPU if there is one.")
]
SearchPrecision = Annotated[
    Literal["auto", "float32", "bfloat16", "int8"],
    typer.Option(help="For ranking candidates. Success is always judged in float32."),
]
WordnetDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="WordNet's files, if not the installed 3.0.")
]


def check_file_output(flag: str, out: Path, data: Path, *suffixes: str) -> None:
    if out.is_dir():
        raise ResidueError(f"{flag} {out} is a folder: name a {suffixes[0]} file")
    if out.exists() and data.exists() and out.samefile(data):
        raise ResidueError(f"{flag} {out} is the input file: choose another name")
    if out.suffix.lower() not in suffixes:
        kind = suffixes[0].removeprefix(".").upper()
        raise ResidueError(f"{flag} {out} is written as {kind}: end its name with {suffixes[0]}")
    check_writable(flag, out)


def check_writable(flag: str, out: Path) -> None:
    # Missing folders are made when it is written.
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise ResidueError(f"{flag} {out}: {folder} is not a folder that you can write to")


def check_wordnet(folder: Path | None) -> None:
    if folder and not all((folder / name).is_file() for name in WORDNET_FILES):
        needed = ", ".join(WORDNET_FILES)
        raise ResidueError(f"--wordnet-dir {folder} must hold WordNet's files, as {needed}")
