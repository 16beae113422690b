from job import running

from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import SCHEMA, tabulate
from residue.evaluation.impact import dataset_sizes, performance
from residue.features import Features
from residue.storage import read_table, write_table

with running(snakemake):
    clean = Features.read(*snakemake.input.clean)
    estimates = [
        *dataset_sizes(read_table(snakemake.input.inputs), clean.outputs.logits.shape[1]),
        performance(clean, Bootstrap(snakemake.params.resamples)),
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
