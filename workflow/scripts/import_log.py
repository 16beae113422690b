import hashlib
from pathlib import Path

from job import running

from residue.attacks import records
from residue.core.storage import read_json, write_table
from residue.study.datasets import splits
from residue.study.datasets.attack_logs import import_log

with running(snakemake) as record:
    given = snakemake.input
    path, train_path = given.path, given.train_path or None
    classes = read_json(given.description)["classes"]
    name, encoding = snakemake.wildcards.attack, snakemake.params.encoding
    inputs, examples = import_log(name, path, train_path, classes, encoding)
    write_table(snakemake.output.inputs, inputs, splits.SCHEMA)
    write_table(snakemake.output.examples, examples, records.SCHEMA)
    files = [Path(file) for file in (path, train_path) if file]
    hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    record.update(inputs=len(inputs), sha256=hashes)
