"""The flags that several commands share, and the checks of their values."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from residue.core.errors import ResidueError
from residue.user_files.labels import LabelsAre
from residue.user_files.source import FileOptions

FORMATS = "CSV, TSV, JSONL, Parquet or XLSX"

Model = Annotated[str, typer.Option(metavar="NAME", help="A hub name or a folder.")]
Data = Annotated[Path, typer.Option(metavar="FILE", help=f"Labelled texts: {FORMATS}.")]
CsvOut = Annotated[Path, typer.Option(metavar="FILE.csv", help="Gets one row an input row.")]
Budget = Annotated[int, typer.Option(metavar="N", help="The most edits to a text.")]
LabelReading = Annotated[
    LabelsAre, typer.Option(help="For a model whose class names are themselves numbers.")
]
NoLabels = Annotated[
    bool, typer.Option("--no-labels", help="Take the model's own answers as the labels.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="For whatever is drawn by lot.")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(help="auto takes a GPU if there is one.")
]
Search = Annotated[
    Literal["screened", "exact"],
    typer.Option(help="Run the model on the likeliest candidates only, or on all."),
]
SearchPrecision = Annotated[
    Literal["auto", "float32", "bfloat16", "int8"],
    typer.Option(help="For ranking candidates. Success is always judged in float32."),
]
WordnetDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="WordNet's files, if not the installed 3.0.")
]

FILE_FLAGS = FileOptions()  # The default that marks where a command takes the flags below.
_FILE_FLAGS = {
    "text_column": typer.Option(metavar="NAME", help="The column of texts, by name or number."),
    "label_column": typer.Option(metavar="NAME", help="The column of labels, by name or number."),
    "encoding": typer.Option(metavar="NAME", help="Such as cp1251, if it is not found by itself."),
    "no_header": typer.Option("--no-header", help="The first row is data."),
    "quotes": typer.Option(help="Whether double quotes enclose cells (csv) or are text (literal)."),
}


def with_file_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `options` to Typer as one flag for each field of `FileOptions`."""

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        options = FileOptions(**{name: given.pop(name) for name in _FILE_FLAGS})
        command(**given, options=options)

    parameters = list(inspect.signature(command).parameters.values())
    at = [parameter.default for parameter in parameters].index(FILE_FLAGS)
    parameters[at : at + 1] = [
        parameters[at].replace(
            name=name,
            annotation=Annotated[field.annotation, _FILE_FLAGS[name]],
            default=field.default,
        )
        for name, field in FileOptions.model_fields.items()
    ]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped


def check_file_output(flag: str, out: Path, data: Path, *suffixes: str) -> None:
    """A link's target needs the suffix too, which keeps a guard's and a model's files safe."""
    real, kind = Path(os.path.realpath(out)), suffixes[0]
    if real.exists() and not real.is_file():
        what = "a folder" if real.is_dir() else "not a plain file"
        raise ResidueError(f"{flag} {out} is {what}: name a {kind} file")
    if real.exists() and data.exists() and real.samefile(data):
        raise ResidueError(f"{flag} {out} is the input file: choose another name")
    if out.suffix.lower() not in suffixes:
        name = kind.removeprefix(".").upper()
        raise ResidueError(f"{flag} {out} is written as {name}: end its name with {kind}")
    if real.suffix.lower() not in suffixes:
        raise ResidueError(f"{flag} {out} is a link to {real}, which is not a {kind} file")
    check_writable(flag, out)


def check_writable(flag: str, out: Path) -> None:
    """Missing folders are made when it is written."""
    if any(step.name == ".." and not step.exists() for step in (out, *out.parents)):
        raise ResidueError(f"{flag} {out} leads through a folder that does not exist")
    real = Path(os.path.realpath(out))
    if real.is_symlink():
        raise ResidueError(f"{flag} {out} is a link that leads back to itself")
    folder = next((parent for parent in real.parents if parent.exists()), real)
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise ResidueError(f"{flag} {out}: {folder} is not a folder that you can write to")
