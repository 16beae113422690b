from pathlib import Path

from job import running

from residue.text.wordnet import prepare_wordnet

with running(snakemake):
    source = snakemake.input.source
    prepare_wordnet(Path(snakemake.output.wordnet), Path(source[0]).parent if source else None)
