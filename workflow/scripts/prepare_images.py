from pathlib import Path

from job import running

from residue.core.storage import write_json, write_table
from residue.study.datasets.images import SCHEMA, quantise, read_images
from residue.study.datasets.samples import check_fitting_sample
from residue.study.datasets.splits import SplitSettings, describe_files, make_splits, name_classes

with running(snakemake):
    params, dataset = snakemake.params, snakemake.params.dataset
    files = {split: Path(snakemake.input[split]) for split in ("train", "test")}
    columns = dataset["image_column"] or "image", dataset["label_column"] or "label"
    train, test = (read_images(file, *columns) for file in files.values())
    classes = name_classes(train, test, dataset["classes"])

    inputs = make_splits(train, test, SplitSettings(**params.splits))
    if params.levels:
        inputs["image"] = [quantise(image, params.levels) for image in inputs.image]
    check_fitting_sample(inputs)
    write_table(snakemake.output.inputs, inputs, SCHEMA)
    description = {"classes": classes, "data": describe_files(files), "model": {"name": "VGG-16"}}
    write_json(snakemake.output.description, description)
