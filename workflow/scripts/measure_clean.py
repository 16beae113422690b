from job import running

from residue.study.jobs.measuring import measure_texts
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    measure_texts(job, own_sample(job, "originals").assign(budget=None))
