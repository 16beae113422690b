import pandas as pd
from dumps import Trials
from job import build, running

from residue.detectors.base import budget_folder
from residue.evaluation.scoring import SCHEMA, fit_and_score
from residue.storage import atomic, write_table

with running(snakemake):
    detector, trials = build(snakemake.params.detector), Trials(snakemake)
    with atomic(snakemake.output.fitted) as fitted:
        fitted.mkdir()
        scores = pd.concat(
            rows.assign(budget=budget)
            for budget in snakemake.params.budgets
            for rows in fit_and_score(detector, trials.at(budget), fitted / budget_folder(budget))
        )
    write_table(snakemake.output.scores, scores.reindex(columns=SCHEMA.names), SCHEMA)
