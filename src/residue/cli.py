"""The `residue` command. Each subcommand imports what it needs, so that light ones start fast."""

import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from residue import __version__
from residue.data.files import read_labelled
from residue.data.labels import LabelsAre, count_classes, match_classes
from residue.data.source import FileOptions
from residue.errors import ResidueError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

WORDNET_FILES = ("lexnames", "index.noun", "data.noun", "noun.exc")
FILE_HELP = "Labelled texts: CSV, TSV, JSONL or Parquet."
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of texts.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="If not UTF-8, as cp1252.")]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help="The first row is data. Columns are then 1, 2, ...")
]


class PassThrough(TyperCommand):
    """Keeps the arguments as they were typed. The usual parser would drop a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        super().parse_args(ctx, args if args == ["--help"] else [])
        ctx.args = args
        return args


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"residue {__version__}")
        raise typer.Exit


@app.callback()
def residue(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Attack text classifiers, and detect the attacks."""


@app.command(cls=PassThrough, options_metavar="[SNAKEMAKE ARGUMENTS]")
def run(context: typer.Context) -> None:
    """Run the study's workflow in this folder.

    With no arguments, that is the quickstart on all cores. `residue run -h` lists Snakemake's.
    """
    from residue.launcher import find_workflow, launch

    launch(context.args, find_workflow())


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FILE_HELP)],
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    no_header: NoHeader = False,
) -> None:
    """Show how a file is read, as JSON."""
    options = FileOptions(
        text_column=text_column, label_column=label_column, encoding=encoding, no_header=no_header
    )
    data = read_labelled(file, options)
    summary = {
        "rows": len(data.texts),
        "text_column": data.text_column,
        "label_column": data.label_column,
        "classes": count_classes(data.labels),
    }
    typer.echo(json.dumps(summary, indent=2, ensure_ascii=False).encode())


@app.command()
def attack(
    model: Annotated[str, typer.Option(metavar="NAME", help="A hub name or a folder.")],
    data: Annotated[Path, typer.Option(metavar="FILE", help=FILE_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="Gets one row an input row.")],
    attack: Annotated[str, typer.Option(metavar="NAME", help="Which attack.")] = "saliency",
    budget: Annotated[int, typer.Option(metavar="N", help="The most edits to a text.")] = 6,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    no_header: NoHeader = False,
    labels_are: Annotated[
        LabelsAre, typer.Option(help="For a model whose class names are themselves numbers.")
    ] = "auto",
    seed: Annotated[int, typer.Option(metavar="N", help="For attacks that draw lots.")] = 0,
    device: Annotated[
        Literal["auto", "cpu", "cuda"], typer.Option(help="auto takes a GPU if there is one.")
    ] = "auto",
    search_precision: Annotated[
        Literal["auto", "float32", "bfloat16", "int8"],
        typer.Option(help="For ranking candidates. Success is always judged in float32."),
    ] = "auto",
    wordnet_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="WordNet's files, if not the installed 3.0.")
    ] = None,
) -> None:
    """Attack a Hugging Face classifier on your own texts."""
    from residue.attacks.base import Tools
    from residue.attacks.own_texts import Result, attack_texts, choose_attack, summarise
    from residue.data.wordnet import WordNet
    from residue.spreadsheet import write_csv
    from residue.victims.own_model import class_names, locate_model

    # The cheapest checks come first, and all of them before the weights are fetched.
    chosen = choose_attack(attack, budget)
    _check_output(out, data)
    if wordnet_dir and not all((wordnet_dir / name).is_file() for name in WORDNET_FILES):
        needed = ", ".join(WORDNET_FILES)
        raise ResidueError(f"--wordnet-dir {wordnet_dir} must hold WordNet's files, as {needed}")
    options = FileOptions(
        text_column=text_column, label_column=label_column, encoding=encoding, no_header=no_header
    )
    labelled = read_labelled(data, options)
    location = locate_model(model)
    classes = match_classes(labelled, class_names(location), labels_are)

    from residue.victims.quickest import quickest
    from residue.victims.text import TextVictim

    logger = logging.getLogger("residue")
    logger.info("loading %s", model)
    victim = TextVictim.load(location, device, search_precision)
    if search_precision == "auto":
        victim = quickest(victim, labelled.texts)
    logger.info("searching in %s", victim.search_precision)
    with WordNet.temporary(wordnet_dir) as wordnet:
        results = attack_texts(chosen, labelled, classes, Tools(victim, wordnet, seed))
    write_csv(out, Result._fields, results)
    typer.echo(f"{summarise(results)}\nWrote {out}")


def _check_output(out: Path, data: Path) -> None:
    if out.is_dir():
        raise ResidueError(f"--out {out} is a folder: name a .csv file")
    if out.exists() and data.exists() and out.samefile(data):
        raise ResidueError(f"--out {out} is the input file: choose another name")
    if out.suffix.lower() != ".csv":
        raise ResidueError(f"--out {out} is written as CSV: end its name with .csv")
    # Missing folders are made when the file is written.
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise ResidueError(f"--out {out}: {folder} is not a folder that you can write to")


def main(arguments: Sequence[str] | None = None) -> None:
    logger, handler = logging.getLogger("residue"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        app(arguments, prog_name="residue")
    except (ResidueError, OSError) as error:  # A full disk is not a bug of ours either.
        typer.echo(f"Error: {' '.join(str(error).splitlines())}", err=True)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
