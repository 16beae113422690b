from job import running

from residue.core.hub import download_model

with running(snakemake) as job:
    download_model(job.settings["name"], job.settings["revision"], job.output["model"])
