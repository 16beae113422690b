import shutil

from job import running

from residue.core.atomic import atomic

with running(snakemake) as job, atomic(job.output["model"]) as folder:
    folder.mkdir()
    for file in job.input["files"]:
        shutil.copy(file, folder)
