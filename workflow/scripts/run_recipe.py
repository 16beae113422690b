from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import SCHEMA
from residue.data.samples import sample_inputs
from residue.recipes.files import Files
from residue.recipes.launch import run_recipe
from residue.storage import read_table, write_table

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
