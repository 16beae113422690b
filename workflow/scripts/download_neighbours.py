from job import running

from residue.attacks.textattack.downloads import download_neighbours

with running(snakemake) as job:
    download_neighbours(job.output["words"])
