"""The `residue` command. Each subcommand imports what it needs, so that light ones start fast."""

import json
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from residue import __version__
from residue import cli_options as flags
from residue.data.files import read_labelled
from residue.data.labels import count_classes
from residue.data.source import FileOptions
from residue.errors import ResidueError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Labelled texts: {flags.FORMATS}.")],
    text_column: flags.TextColumn = None,
    label_column: flags.LabelColumn = None,
    encoding: flags.Encoding = None,
    no_header: flags.NoHeader = False,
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
    model: flags.Model,
    data: flags.Data,
    out: flags.CsvOut,
    attack: Annotated[str, typer.Option(metavar="NAME", help="Which attack.")] = "saliency",
    budget: flags.Budget = 6,
    text_column: flags.TextColumn = None,
    label_column: flags.LabelColumn = None,
    encoding: flags.Encoding = None,
    no_header: flags.NoHeader = False,
    labels_are: flags.LabelReading = "auto",
    seed: flags.Seed = 0,
    device: flags.Device = "auto",
    search_precision: flags.SearchPrecision = "auto",
    wordnet_dir: flags.WordnetDir = None,
) -> None:
    """Attack a Hugging Face classifier on your own texts."""
    from residue.attacks.base import Tools
    from residue.attacks.own_texts import Result, attack_texts, choose_attack, summarise
    from residue.data.wordnet import WordNet
    from residue.spreadsheet import write_csv
    from residue.victims.own_model import load_own

    # The cheapest checks come first, and all of them before the weights are fetched.
    chosen = choose_attack(attack, budget)
    flags.check_file_output("--out", out, data, ".csv")
    flags.check_wordnet(wordnet_dir)
    options = FileOptions(
        text_column=text_column, label_column=label_column, encoding=encoding, no_header=no_header
    )
    labelled = read_labelled(data, options)
    victim, classes = load_own(model, labelled, labels_are, device, search_precision)
    with WordNet.temporary(wordnet_dir) as wordnet:
        results = attack_texts(chosen, labelled, classes, Tools(victim, wordnet, seed))
    write_csv(out, Result._fields, results)
    typer.echo(f"{summarise(results)}\nWrote {out}")


@app.command()
def fit(
    model: flags.Model,
    data: flags.Data,
    out: Annotated[Path, typer.Option(metavar="GUARD", help="The folder to make.")],
    false_alarms: Annotated[
        float, typer.Option(metavar="RATE", help="The share of clean texts to flag.")
    ] = 0.05,
    budget: flags.Budget = 6,
    max_texts: Annotated[
        int, typer.Option(metavar="N", help="The most texts to attack and fit on.")
    ] = 1000,
    text_column: flags.TextColumn = None,
    label_column: flags.LabelColumn = None,
    encoding: flags.Encoding = None,
    no_header: flags.NoHeader = False,
    labels_are: flags.LabelReading = "auto",
    seed: flags.Seed = 0,
    device: flags.Device = "auto",
    search_precision: flags.SearchPrecision = "auto",
    wordnet_dir: flags.WordnetDir = None,
) -> None:
    """Fit a guard for your classifier, on texts that it was not trained on.

    After an interruption, the same command resumes.
    """
    from residue.attacks.base import Tools
    from residue.data.wordnet import WordNet
    from residue.guard.fitting import make_guard
    from residue.guard.guard import check_replaceable
    from residue.guard.plan import plan_fit
    from residue.victims.own_model import load_own

    check_replaceable(out)
    flags.check_writable("--out", out)
    flags.check_wordnet(wordnet_dir)
    options = FileOptions(
        text_column=text_column, label_column=label_column, encoding=encoding, no_header=no_header
    )
    plan = plan_fit(read_labelled(data, options), false_alarms, budget, max_texts, seed)
    victim, classes = load_own(model, plan.data, labels_are, device, search_precision)
    with WordNet.temporary(wordnet_dir) as wordnet:
        measured = make_guard(plan, model, classes, Tools(victim, wordnet, seed), out)
    typer.echo(f"{measured.describe(false_alarms)}\nWrote {out}")


@app.command()
def scan(
    guard: Annotated[Path, typer.Argument(metavar="GUARD", help="A folder from `residue fit`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Texts: {flags.FORMATS}.")],
    out: flags.CsvOut,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="A page with suspect words marked.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the guard's model is, if it moved.")
    ] = None,
    text_column: flags.TextColumn = None,
    label_column: flags.LabelColumn = None,
    encoding: flags.Encoding = None,
    no_header: flags.NoHeader = False,
    device: flags.Device = "auto",
) -> None:
    """Flag the texts in a file that look attacked. It needs no labels."""
    from residue.data.stream import stream_texts
    from residue.guard import Guard
    from residue.guard.scanning import count_rows, scan_file

    flags.check_file_output("--out", out, file, ".csv")
    if html:
        flags.check_file_output("--html", html, file, ".html", ".htm")
    options = FileOptions(
        text_column=text_column, label_column=label_column, encoding=encoding, no_header=no_header
    )
    count = count_rows(file, options)
    loaded = Guard.load(guard, model, device)
    findings = scan_file(loaded, stream_texts(file, options), count, out)
    if html:
        findings.write_page(html, file, loaded)
    typer.echo(f"{findings.summary(loaded)}\nWrote {out}" + f" and {html}" * bool(html))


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
