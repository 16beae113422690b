from pathlib import Path

from job import running

from residue.study.datasets.splits import DESCRIPTION
from residue.victims.loading.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.training.adopting import adopt

    own, classes = job.settings, DESCRIPTION.read(job.input["description"])["classes"]
    folder = Path(job.input["pretrained"])
    adopt(folder, own["model"], classes, own["max_tokens"], job.output["victim"])
