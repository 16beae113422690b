from job import running

from residue.victims.head import Head
from residue.victims.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.architectures import known_anatomy
    from residue.victims.loading import load_trained

    model = load_trained(job.input["victim"])
    Head.of(known_anatomy(model)).save(job.output["head"])
