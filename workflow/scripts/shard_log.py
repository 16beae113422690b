from job import running

from residue.attacks.records import SCHEMA
from residue.core.storage import read_table, write_table
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    params, wildcards = snakemake.params, snakemake.wildcards
    split = "train" if wildcards.split == "train" else "test"  # A log has no `dev` part.
    sample = sample_inputs(read_table(snakemake.input.inputs), split, params.size)
    shard = sample.iloc[int(wildcards.shard) :: params.shards]
    examples = shard[["id"]].merge(read_table(snakemake.input.examples), on="id")
    write_table(snakemake.output.examples, examples, SCHEMA)
    record.update(inputs=len(examples))
