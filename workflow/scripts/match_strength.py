import numpy as np
from job import running

from residue.attacks.tensor.matching import match_strength
from residue.study.jobs.attacking import LEARNED, searching_victim
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    own, victim, dumps = job.settings, searching_victim(job), Dumps(job, "discrete")
    by_budget = (dumps.pairs(budget) for budget in own["discrete_budgets"])
    rates = [one.successful.sum() / max(1, one.originals.correct.sum()) for one in by_budget]
    clean = read_clean(job.input["clean_train"])
    rows = clean.rows.iloc[np.flatnonzero(clean.correct)[: own["inputs"]]]
    inputs, labels = victim.inputs_of(rows), rows.label.to_numpy()
    found = match_strength(job.build("attack"), victim, inputs, labels, rates)
    LEARNED.write(job.output["learned"], found)
    job.record.update(inputs=len(rows), precision=victim.search_precision)
