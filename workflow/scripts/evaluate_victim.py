from dumps import read_clean
from job import running

from residue.core.storage import read_table, write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import SCHEMA, tabulate
from residue.study.evaluation.impact import dataset_sizes, performance, top5_accuracy

with running(snakemake):
    clean, boot = read_clean(snakemake.input.clean), Bootstrap(snakemake.params.resamples)
    estimates = [
        *dataset_sizes(read_table(snakemake.input.inputs), clean.outputs.logits.shape[1]),
        performance(clean, boot),
        *([top5_accuracy(clean, boot)] if snakemake.params.top5 else []),
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
