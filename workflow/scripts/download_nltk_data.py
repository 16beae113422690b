from job import running

from residue.attacks.textattack.downloads import download_nltk_data

with running(snakemake) as job:
    download_nltk_data(job.output["words"])
