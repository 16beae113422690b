from job import running

from residue.text.word_lists import download_nltk_data

with running(snakemake) as job:
    download_nltk_data(job.output["words"])
