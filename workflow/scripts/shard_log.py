from job import running

from residue.attacks.records import RECORDS
from residue.study.jobs.attacking import own_sample

with running(snakemake) as job:
    shard = own_sample(job, "train" if job.wildcards["split"] == "train" else "test")  # No `dev`.
    examples = shard[["id"]].merge(RECORDS.read(job.input["examples"]), on="id")
    RECORDS.write(job.output["examples"], examples)
    job.record.update(inputs=len(examples))
