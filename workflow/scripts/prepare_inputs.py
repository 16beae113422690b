from pathlib import Path

from job import running

from residue.core.storage import read_source, write_json, write_table
from residue.study.datasets.samples import check_fitting_sample
from residue.study.datasets.splits import (
    SCHEMA,
    SplitSettings,
    cut_texts,
    describe_files,
    make_splits,
    name_classes,
    read_dataset,
)
from residue.victims.loading import load_tokenizer

with running(snakemake):
    params = snakemake.params
    files = {split: Path(snakemake.input[split]) for split in ("train", "test")}
    train, test = (read_dataset(file, params.grades) for file in files.values())
    pretrained = Path(snakemake.input.pretrained)
    data, model = describe_files(files), read_source(pretrained)
    names = data.pop("classes", params.classes)
    classes = ["grade"] if params.grades else name_classes(train, test, names)

    inputs = make_splits(train, test, SplitSettings(**params.splits))
    room = params.victim["max_tokens"] - params.victim["spare_tokens"]
    inputs["text"] = cut_texts(inputs.text.tolist(), load_tokenizer(pretrained), room)
    check_fitting_sample(inputs)
    write_table(snakemake.output.inputs, inputs, SCHEMA)

    description = {
        "classes": classes,
        "data": data,
        "model": {"name": params.victim["model"], **model},
    }
    write_json(snakemake.output.description, description)
