from job import running

from residue.study.jobs.parts import gather

with running(snakemake) as job:
    files = [job.input["inputs"], job.input["description"], *job.input["shown"]]
    gather(job.settings["config"], files, job.records).write(job.output["provenance"].parent)
