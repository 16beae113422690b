from job import running

from residue.data.samples import sample_inputs
from residue.data.splits import SCHEMA
from residue.storage import read_table, write_table
from residue.victims.dumping import dump_features
from residue.victims.text import TextVictim

with running(snakemake) as record:
    inputs = read_table(snakemake.input.inputs)
    sample = sample_inputs(inputs, snakemake.params.split, snakemake.params.size)
    victim = TextVictim.load(snakemake.input.victim, snakemake.config["device"])
    dump_features(victim, sample.text.tolist(), snakemake.output.features)
    write_table(snakemake.output.examples, sample, SCHEMA)
    record.update(inputs=len(sample), precision="float32")
