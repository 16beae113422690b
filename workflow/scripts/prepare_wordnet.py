from pathlib import Path

from job import running

from residue.text.wordnet import prepare_wordnet

with running(snakemake) as job:
    prepare_wordnet(job.output["wordnet"], Path(source) if (source := job.one("source")) else None)
