from dataclasses import replace

import pandas as pd
from job import running

from residue.core.atomic import atomic
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.protocols import judge_detector
from residue.study.evaluation.scoring import SCORES, fit_and_score
from residue.study.jobs.dumps import Trials

with running(snakemake) as job:
    own, trials, boot = job.settings, Trials(job), Bootstrap(job.settings["resamples"])
    fit, scores, estimates = fitting.Fit(job.build("detector"), job.input.get("mix_fit")), [], []
    with atomic(job.output["fits"]) as folder:
        folder.mkdir()
        for budget in own["budgets"]:
            trial = trials.at(budget)
            rows = pd.concat(
                fit_and_score(fit, trial, fitting.at(folder, budget), own["in_sample"])
            )
            scores.append(rows.assign(budget=budget))
            estimates += [
                replace(one.noting(own["variant"]), attack=job.wildcards["attack"], budget=budget)
                for one in judge_detector(
                    job.wildcards["detector"], rows, trial.scored, job.seed, boot
                )
            ]
    SCORES.write(job.output["scores"], pd.concat(scores))
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
