from job import running

from residue.victims.architectures import known_anatomy
from residue.victims.head import Head
from residue.victims.loading import load_classifier

with running(snakemake):
    model, _ = load_classifier(snakemake.input.victim)
    Head.of(known_anatomy(model)).save(snakemake.output.head)
