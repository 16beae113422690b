"""`residue fit`."""

from pathlib import Path
from typing import Annotated

import typer

from residue.cli import options as flags
from residue.tables.files import read_labelled
from residue.tables.source import FileOptions


@flags.with_file_flags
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
    options: FileOptions = flags.FILE_FLAGS,
    labels_are: flags.LabelReading = "auto",
    seed: flags.Seed = 0,
    device: flags.Device = "auto",
    search: flags.Search = "screened",
    search_precision: flags.SearchPrecision = "auto",
    wordnet_dir: flags.WordnetDir = None,
) -> None:
    """Fit a guard for your classifier, on texts that it was not trained on.

    After an interruption, the same command resumes.
    """
    from residue.attacks.base import Tools
    from residue.guard.division import divide
    from residue.guard.fitting import make_guard
    from residue.guard.folder import check_replaceable
    from residue.text.wordnet import WordNet
    from residue.victims.own_model import load_own

    flags.check_writable("--out", out)
    check_replaceable(out)
    wordnet = WordNet(wordnet_dir)
    division = divide(read_labelled(data, options), false_alarms, budget, max_texts, seed)
    victim, classes = load_own(model, division.data, labels_are, device, search_precision)
    tools = Tools(victim, wordnet, seed, search=search)
    assessment = make_guard(division, model, classes, tools, out)
    typer.echo(f"{assessment.describe(false_alarms)}\nWrote {out}")
