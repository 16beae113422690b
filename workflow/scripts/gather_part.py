from job import running

from residue.study.jobs.parts import gather

with running(snakemake) as job:
    own, files = (
        job.settings,
        [job.input["inputs"], job.input["description"], *job.input["results"]],
    )
    gather(own["config"], own["taken"], files, job.records).write(job.output["provenance"].parent)
