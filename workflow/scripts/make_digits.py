from job import running

from residue.study.datasets.images import make_digits
from residue.study.datasets.splits import write_dataset

with running(snakemake) as job:
    write_dataset(job.output["train"].parent, make_digits())
