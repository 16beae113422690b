from pathlib import Path

from job import running

from residue.attacks.textattack.downloads import download_nltk_data

with running(snakemake):
    download_nltk_data(Path(snakemake.output.nltk_data))
