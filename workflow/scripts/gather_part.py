from job import running

from residue.study.jobs.parts import PartFiles

with running(snakemake) as job:
    PartFiles(**job.settings["part"]).gather().write(job.output["provenance"].parent)
