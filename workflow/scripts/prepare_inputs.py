import hashlib
from pathlib import Path

from job import running

from residue.data.splits import (
    SCHEMA,
    SplitSettings,
    cut_texts,
    make_splits,
    name_classes,
    read_dataset,
)
from residue.storage import read_source, write_json, write_table
from residue.victims.loading import load_tokenizer

with running(snakemake):
    params = snakemake.params
    files = {split: Path(snakemake.input[split]) for split in ("train", "test")}
    train, test = (read_dataset(file, params.grades) for file in files.values())
    pretrained = Path(snakemake.input.pretrained)
    data, model = read_source(files["train"].parent), read_source(pretrained)
    names = data.pop("classes", params.classes)
    classes = ["grade"] if params.grades else name_classes(train, test, names)

    inputs = make_splits(train, test, SplitSettings(**params.splits))
    room = params.victim["max_tokens"] - params.victim["spare_tokens"]
    inputs["text"] = cut_texts(inputs.text.tolist(), load_tokenizer(pretrained), room)
    write_table(snakemake.output.inputs, inputs, SCHEMA)

    hashes = {split: hashlib.sha256(file.read_bytes()).hexdigest() for split, file in files.items()}
    description = {
        "classes": classes,
        "data": {**data, "sha256": hashes},
        "model": {"name": params.victim["model"], **model},
    }
    write_json(snakemake.output.description, description)
