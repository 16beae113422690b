from job import running

from residue.text.word_lists import download_neighbours

with running(snakemake) as job:
    download_neighbours(job.output["words"])
