from pathlib import Path

from job import running

from residue.study.datasets.splits import DESCRIPTION
from residue.victims.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.training.adopting import adopt

    victim, classes = job.settings["victim"], DESCRIPTION.read(job.input["description"])["classes"]
    folder = Path(job.input["pretrained"])
    adopt(folder, victim["model"], classes, victim["max_tokens"], job.output["victim"])
