from job import running

from residue.attacks.records import RECORDS
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    examples = own_sample(job)[["id"]].merge(RECORDS.read(job.input["examples"]), on="id")
    RECORDS.write(job.output["examples"], examples)
    job.record.update(inputs=len(examples))
