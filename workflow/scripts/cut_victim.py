from pathlib import Path

from job import running

from residue.victims.loading.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.training.low_rank import cut

    uncut, pretrained = (Path(job.input[name]) for name in ("uncut", "pretrained"))
    cut(uncut, pretrained, job.settings["model"], job.settings["rank"], job.output["victim"])
