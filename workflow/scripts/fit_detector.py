import pandas as pd
from dumps import Trials
from job import build, running

from residue.core.atomic import atomic
from residue.core.storage import write_table
from residue.detectors.base import Detector, budget_folder
from residue.detectors.mix import load_mix_fit
from residue.study.evaluation.scoring import SCHEMA, fit_and_score, fitting_once

with running(snakemake):
    detector, trials = build(snakemake.params.detector), Trials(snakemake)
    fit = None if detector.sees_attacks else fitting_once(detector)
    if folder := snakemake.input.get("mix_fit"):

        def fit(_: object) -> Detector:
            return load_mix_fit(detector, folder)

    with atomic(snakemake.output.fitted) as fitted:
        fitted.mkdir()
        scores = pd.concat(
            rows.assign(budget=budget)
            for budget in snakemake.params.budgets
            for rows in fit_and_score(
                detector, trials.at(budget), fitted / budget_folder(budget), fit
            )
        )
    write_table(snakemake.output.scores, scores.reindex(columns=SCHEMA.names), SCHEMA)
