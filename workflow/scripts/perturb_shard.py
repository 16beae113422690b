from job import running
from perturbing import set_up

from residue.attacks.records import PERTURBATION_SCHEMA
from residue.attacks.tensor.perturbing import run_perturbation
from residue.core.storage import read_table, write_arrays, write_table
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    params, wildcards = snakemake.params, snakemake.wildcards
    sample = sample_inputs(read_table(snakemake.input.inputs), wildcards.split, params.size)
    shard = sample.iloc[int(wildcards.shard) :: params.shards]
    attack, victim, learned = set_up(snakemake)
    records, outputs = run_perturbation(attack, victim, victim.inputs_of(shard), shard, learned)
    write_arrays(snakemake.output.features, vars(outputs))
    write_table(snakemake.output.examples, records, PERTURBATION_SCHEMA)
    record.update(inputs=len(shard), precision=victim.search_precision)
