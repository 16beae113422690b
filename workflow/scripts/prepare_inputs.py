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
from residue.storage import write_json, write_table
from residue.victims.loading import load_tokenizer

with running(snakemake):
    files = {split: Path(snakemake.input[split]) for split in ("train", "test")}
    train, test = read_dataset(files["train"]), read_dataset(files["test"])
    classes = name_classes(train, test, snakemake.params.classes)
    inputs = make_splits(train, test, SplitSettings(**snakemake.params.splits))
    tokenizer = load_tokenizer(snakemake.input.pretrained)
    inputs["text"] = cut_texts(inputs.text.tolist(), tokenizer, snakemake.params.max_tokens)

    write_table(snakemake.output.inputs, inputs, SCHEMA)
    hashes = {split: hashlib.sha256(file.read_bytes()).hexdigest() for split, file in files.items()}
    write_json(snakemake.output.description, {"classes": classes, "sha256": hashes})
