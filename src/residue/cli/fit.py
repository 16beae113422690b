"""`residue fit`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from residue.cli import options as flags
from residue.core.errors import ResidueError
from residue.detectors.second_look.defaults import EXTRA_COST, LANGUAGE_MODEL
from residue.user_files.files import read_labelled
from residue.user_files.source import FileOptions, quietly

logger = logging.getLogger("residue")


@flags.with_file_flags
def fit(
    model: flags.Model,
    data: Annotated[Path, typer.Option(metavar="FILE", help=f"Clean texts: {flags.FORMATS}.")],
    out: Annotated[Path, typer.Option(metavar="GUARD", help="The folder to make.")],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The report. By default GUARD.html.")
    ] = None,
    false_alarms: Annotated[
        float, typer.Option(metavar="RATE", help="The share of clean texts to flag.")
    ] = 0.05,
    budget: flags.Budget = 6,
    max_texts: Annotated[int, typer.Option(metavar="N", help="The most texts to fit on.")] = 1000,
    attacked_texts: Annotated[
        int, typer.Option(metavar="N", help="The most held-out texts to attack, for the report.")
    ] = 40,
    extra_cost: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="What second looks may add to a prediction's cost. Below 1, no language model.",
        ),
    ] = EXTRA_COST,
    language_model: Annotated[
        str, typer.Option(metavar="NAME", help="A masked language model: a hub name or a folder.")
    ] = LANGUAGE_MODEL,
    options: FileOptions = flags.FILE_FLAGS,
    labels_are: flags.LabelReading = "auto",
    no_labels: flags.NoLabels = False,
    seed: flags.Seed = 0,
    device: flags.Device = "auto",
    search: flags.Search = "screened",
    search_precision: flags.SearchPrecision = "auto",
    wordnet_dir: flags.WordnetDir = None,
) -> None:
    """Fit a guard for your classifier, on texts that it was not trained on. It needs no labels."""
    from residue.guard import Guard
    from residue.guard.division import FitOptions, divide
    from residue.guard.fitting import fit_guard
    from residue.guard.folder import check_replaceable
    from residue.guard.report import check_report
    from residue.text.wordnet import WordNet
    from residue.user_files.stream import read_texts, stream_texts
    from residue.victims.loading.importing import import_transformers
    from residue.victims.own.model import OwnModel, locate_model

    def without_labels(error: ResidueError) -> None:
        """Labels only add the accuracy, so they must be usable only if they were asked for."""
        if options.label_column or labels_are != "auto":
            raise error
        with quietly():
            has_labels = stream_texts(data, options).has_labels
        if has_labels:
            logger.warning("the model's own answers replace the labels of %s", error)

    settings = FitOptions(
        false_alarms=false_alarms,
        budget=budget,
        max_texts=max_texts,
        attacked_texts=attacked_texts,
        seed=seed,
        extra_cost=extra_cost,
        language_model=language_model,
        device=device,
        search=search,
        search_precision=search_precision,
        wordnet=WordNet(wordnet_dir),
        as_flags=True,
    )
    flags.check_writable("--out", out)
    check_replaceable(out)
    page = html or Path(f"{out.resolve() if out.name == '..' else out}.html")
    flags.check_file_output("--html", page, data, ".html", ".htm")
    check_report(page, out, is_asked=bool(html))
    labelled, fault = None, None
    try:
        labelled = None if no_labels else read_labelled(data, options)
    except ResidueError as error:
        fault = error
    division = divide(labelled.texts if labelled else read_texts(data, options), settings)
    if fault:
        without_labels(fault)
    locate_model(model)
    import_transformers()
    own = OwnModel.find(model)
    try:
        classes = own.answers.matched(labelled, labels_are)
    except ResidueError as error:
        without_labels(error)
        classes = own.answers.matched(None)
        with quietly():  # What was taken for labels may be the ends of the texts.
            division = divide(read_texts(data, options), settings)
    guard = Guard(*fit_guard(division, own, classes))
    guard.save(out)
    guard.write_report(page)
    typer.echo(f"{guard.summary()}\nWrote {out} and {page}")
