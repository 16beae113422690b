from pathlib import Path

from job import running

from residue.core.storage import read_json
from residue.victims.training.adopting import adopt

with running(snakemake):
    given, victim = snakemake.input, snakemake.params.victim
    classes, out = read_json(given.description)["classes"], Path(snakemake.output.victim)
    adopt(Path(given.pretrained), victim["model"], classes, victim["max_tokens"], out)
