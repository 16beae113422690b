from job import running

from residue.core.progress import Progress
from residue.study.datasets.splits import IMAGE_INPUTS, INPUTS
from residue.study.jobs.dumps import write_dump
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    victim, sample = job.load_victim(), own_sample(job)
    outputs = victim.outputs(victim.inputs_of(sample), Progress("inputs embedded", len(sample)))
    write_dump(job.output["features"], outputs)
    (IMAGE_INPUTS if "image" in sample else INPUTS).write(job.output["examples"], sample)
    job.record.update(inputs=len(sample), precision="float32")
