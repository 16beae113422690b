from attacking import set_up
from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import SCHEMA
from residue.attacks.search.runner import run_attack
from residue.core.storage import read_table, write_table
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    params, wildcards = snakemake.params, snakemake.wildcards
    sample = sample_inputs(read_table(snakemake.input.inputs), wildcards.split, params.size)
    examples = make_examples(sample.iloc[int(wildcards.shard) :: params.shards])
    attack, tools, flags = set_up(snakemake)
    write_table(snakemake.output.examples, run_attack(attack, examples, tools, flags), SCHEMA)
    record.update(inputs=len(examples), precision=tools.victim.search_precision)
