from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import SCHEMA
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe
from residue.core.storage import read_table, write_table
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    given, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
    sample = sample_inputs(read_table(given.inputs), wildcards.split, params.size)
    examples = make_examples(sample.iloc[int(wildcards.shard) :: params.shards])
    records, details = run_recipe(
        given.environment,
        params.attack,
        Files.among(given),
        given.victim,
        examples,
        seed=int(wildcards.seed),
        device=snakemake.config["device"],
        precision=params.precision,
    )
    write_table(snakemake.output.examples, records, SCHEMA)
    record.update(inputs=len(examples), **details)
