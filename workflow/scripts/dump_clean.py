import numpy as np
from job import running

from residue.core.progress import Progress
from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import IMAGE_INPUTS, INPUTS
from residue.study.jobs.dumping import write_dump

with running(snakemake) as job:
    own, victim = job.settings, job.load_victim()
    sample = sample_inputs(INPUTS.read(job.input["inputs"]), own["split"], own["size"])
    # In runs, not by turns, so that the shards together keep the sample's order.
    sample = sample.iloc[np.array_split(range(len(sample)), own["shards"])[job.own_rows.start]]
    outputs = victim.outputs(victim.inputs_of(sample), Progress("inputs embedded", len(sample)))
    write_dump(job.output["features"], outputs)
    (IMAGE_INPUTS if "image" in sample else INPUTS).write(job.output["examples"], sample)
    job.record.update(inputs=len(sample), precision="float32")
