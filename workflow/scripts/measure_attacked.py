import numpy as np
from job import running

from residue.attacks.records import RECORDS
from residue.detectors.features import at_budget
from residue.study.evaluation.measures import MEASURES
from residue.study.jobs.measuring import measure_texts
from residue.study.jobs.pairs import read_all
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    rows = read_all(RECORDS, job.input["attacked"], without=["edits"])
    is_shown = np.any([at_budget(rows, budget) for budget in job.settings["budgets"]], axis=0)
    originals = own_sample(job, "originals").set_index("id").text
    rows, given = rows[is_shown & rows.id.isin(originals.index)], None
    if files := job.input.get("clean_measures"):
        unchanged = rows.loc[rows.text == rows.id.map(originals), ["id", "budget"]]
        given = unchanged.merge(read_all(MEASURES, files, without=["budget"]), on="id")
    measure_texts(job, rows, given)
