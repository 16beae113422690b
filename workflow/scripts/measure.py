from dataclasses import replace

import numpy as np
import pandas as pd
from job import running

from residue.attacks.records import RECORDS
from residue.detectors.features import at_budget
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.dumps import MEASURES
from residue.study.jobs.measuring import instruments_of, measured_originals, measuring_detector

with running(snakemake) as job:
    rows = measured_originals(job).assign(budget=None)
    if files := job.input.get("attacked"):
        shards = (RECORDS.read(file, without=["edits"]) for file in files)
        rows = pd.concat([shard[shard.id.isin(rows.id)] for shard in shards], ignore_index=True)
        rows = rows[np.any([at_budget(rows, budget) for budget in job.settings["budgets"]], axis=0)]

    # A log's originals have ids of their own, and were not trained on.
    trained = INPUTS.read(job.input["inputs"]).query("split == 'train'").set_index("id").text
    seen = rows[rows.id.isin(trained.index)]
    sources = dict(zip(seen.text, trained[seen.id], strict=True))
    instruments = replace(instruments_of(job), sources=sources)

    inputs = job.engine.inputs_of(rows)
    values = list(measuring_detector(job).measure(inputs, instruments)) if inputs else []
    MEASURES.write(job.output["measures"], rows.assign(values=np.fromiter(values, object)))
    job.record.update(inputs=len(inputs))
