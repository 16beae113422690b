import numpy as np
from job import running

from residue.attacks.records import RECORDS
from residue.detectors.features import at_budget
from residue.study.jobs.measuring import measure_texts
from residue.study.jobs.pairs import read_all
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    rows = read_all(RECORDS, job.input["attacked"], without=["edits"])
    is_shown = np.any([at_budget(rows, budget) for budget in job.settings["budgets"]], axis=0)
    measure_texts(job, rows[is_shown & rows.id.isin(own_sample(job, "originals").id)])
