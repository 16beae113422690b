from dumps import read_clean
from job import running

from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import SCHEMA, tabulate
from residue.evaluation.impact import dataset_sizes, performance, top5_accuracy
from residue.storage import read_table, write_table

with running(snakemake):
    clean, boot = read_clean(snakemake.input.clean), Bootstrap(snakemake.params.resamples)
    estimates = [
        *dataset_sizes(read_table(snakemake.input.inputs), clean.outputs.logits.shape[1]),
        performance(clean, boot),
        *([top5_accuracy(clean, boot)] if snakemake.params.top5 else []),
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
