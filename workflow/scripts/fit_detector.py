from dataclasses import replace
from functools import partial

import pandas as pd
from job import running

from residue.core.atomic import atomic
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, Estimate, tabulate
from residue.study.evaluation.protocols import judge_detector
from residue.study.evaluation.refitting import with_refits
from residue.study.evaluation.scoring import SCORES, Trial, fit_and_score
from residue.study.jobs.dumps import Trials

with running(snakemake) as job:
    own, trials, boot = job.settings, Trials(job), Bootstrap(job.settings["resamples"])
    fit, scores, estimates = fitting.Fit(job.build("detector"), job.one("mix_fit")), [], []

    def judge(budget: float | None, trial: Trial, refit: int, some: Bootstrap) -> list[Estimate]:
        # Only the paper's detector is scored again elsewhere, where its refits are needed too.
        place = fitting.at(folder, budget, refit) if own["in_sample"] or not refit else None
        rows = pd.concat(fit_and_score(fit, trial, place, own["in_sample"], refit))
        if not refit:
            scores.append(rows.assign(budget=budget))
        return judge_detector(job.wildcards["detector"], rows, trial.scored, job.seed, some)

    with atomic(job.output["fits"]) as folder:
        folder.mkdir()
        for budget in own["budgets"]:
            found = with_refits(partial(judge, budget, trials.at(budget)), boot, own["refits"])
            cell = {"attack": job.wildcards["attack"], "budget": budget}
            estimates += [replace(one.noting(own["variant"]), **cell) for one in found]
    SCORES.write(job.output["scores"], pd.concat(scores))
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
