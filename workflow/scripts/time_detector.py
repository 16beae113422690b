from job import running

from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import INPUTS
from residue.study.evaluation import fitting
from residue.study.evaluation.cost import COST, TIMED_TEXTS, time_detector
from residue.study.jobs.measuring import instruments_of

with running(snakemake) as job:
    own, cost = job.settings, {}
    if fitted := fitting.load_at(job.build("detector"), job.input["fitted"], own["budget"]):
        rows = sample_inputs(INPUTS.read(job.input["inputs"]), own["split"], TIMED_TEXTS)
        timed = time_detector(fitted, rows.text.tolist(), instruments_of(job))
        cost = {"inputs": len(rows), **timed._asdict()}
    COST.write(job.output["cost"], cost)
    job.record.update(cost)
