from job import running

from residue.victims.head import Head
from residue.victims.loading.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.loading.pretrained import load_trained
    from residue.victims.text.architectures import known_anatomy

    model = load_trained(job.input["victim"])
    Head.of(known_anatomy(model)).save(job.output["head"])
