"""`residue attack`."""

from pathlib import Path
from typing import Annotated

import typer

from residue.cli import options as flags
from residue.user_files.files import read_labelled
from residue.user_files.source import FileOptions


@flags.with_file_flags
def attack(
    model: flags.Model,
    data: flags.Data,
    out: flags.CsvOut,
    attack: Annotated[str, typer.Option(metavar="NAME", help="Which attack.")] = "saliency",
    budget: flags.Budget = 6,
    options: FileOptions = flags.FILE_FLAGS,
    labels_are: flags.LabelReading = "auto",
    no_labels: flags.NoLabels = False,
    seed: flags.Seed = 0,
    device: flags.Device = "auto",
    search: flags.Search = "screened",
    search_precision: flags.SearchPrecision = "auto",
    wordnet_dir: flags.WordnetDir = None,
    data_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Word lists, in place of downloading them.")
    ] = None,
) -> None:
    """Attack a Hugging Face classifier on your own texts."""
    from residue.attacks.base import Tools
    from residue.attacks.own_texts import Result, attack_texts, choose_attack, summarise
    from residue.cli.word_lists import find_neighbours, find_nltk_data
    from residue.text.wordnet import WordNet
    from residue.user_files.spreadsheet import write_csv
    from residue.user_files.stream import read_texts
    from residue.victims.loading.importing import import_transformers
    from residue.victims.own.model import OwnModel, locate_model

    # The cheapest checks come first, and all of them before the weights are fetched.
    chosen = choose_attack(attack, budget)
    flags.check_file_output("--out", out, data, ".csv")
    wordnet = WordNet(wordnet_dir)
    labelled = None if no_labels else read_labelled(data, options)
    texts = labelled.texts if labelled else read_texts(data, options)
    nltk_data = find_nltk_data(attack, data_dir) if chosen.needs_grammar else None
    neighbours = find_neighbours(data_dir) if chosen.needs_neighbours else {}
    models = {key: locate_model(name) for key, name in chosen.models.items()}
    locate_model(model)
    import_transformers()
    own = OwnModel.find(model)
    classes = own.answers.matched(labelled, labels_are)
    victim = own.load(device, search_precision, texts)
    tools = Tools(
        victim,
        wordnet,
        seed,
        models=models,
        nltk_data=nltk_data,
        neighbours=neighbours,
        search=search,
    )
    results = attack_texts(chosen, texts, labelled.labels if labelled else [], classes, tools)
    write_csv(out, Result._fields, results)
    typer.echo(f"{summarise(results, not no_labels)}\nWrote {out}")
