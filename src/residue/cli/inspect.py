"""`residue inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from residue.cli import options as flags
from residue.user_files.files import read_labelled
from residue.user_files.labels import count_classes
from residue.user_files.source import FileOptions


@flags.with_file_flags
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Labelled texts: {flags.FORMATS}.")],
    options: FileOptions = flags.FILE_FLAGS,
) -> None:
    """Show how a file is read, as JSON."""
    data = read_labelled(file, options)
    summary = {
        "rows": len(data.texts),
        "text_column": data.text_column,
        "label_column": data.label_column,
        "classes": count_classes(data.labels),
    }
    typer.echo(json.dumps(summary, indent=2, ensure_ascii=False).encode())
