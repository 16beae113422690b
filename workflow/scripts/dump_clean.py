from pkgutil import resolve_name

import numpy as np
from job import running

from residue.core.progress import Progress
from residue.core.storage import read_schema, read_table, write_arrays, write_table
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    given, params, shard = snakemake.input, snakemake.params, int(snakemake.wildcards.shard)
    sample = sample_inputs(read_table(given.inputs), params.split, params.size)
    # In runs, not by turns, so that the shards together keep the sample's order.
    sample = sample.iloc[np.array_split(range(len(sample)), params.shards)[shard]]
    victim = resolve_name(params.victim).load(given.victim, snakemake.config["device"])
    outputs = victim.outputs(victim.inputs_of(sample), Progress("inputs embedded", len(sample)))
    write_arrays(snakemake.output.features, vars(outputs))
    write_table(snakemake.output.examples, sample, read_schema(given.inputs))
    record.update(inputs=len(sample), precision="float32")
