from pathlib import Path

from job import running

from residue.text.wordnet import prepare_wordnet

with running(snakemake) as job:
    source = job.input.get("source")
    prepare_wordnet(job.output["wordnet"], Path(source[0]).parent if source else None)
