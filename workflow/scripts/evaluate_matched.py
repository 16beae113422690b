from dataclasses import replace

import numpy as np
from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import ESTIMATES, Estimate, tabulate
from residue.study.evaluation.impact import impact
from residue.study.evaluation.refitting import refitted_auroc
from residue.study.jobs.attacking import LEARNED
from residue.study.jobs.pairs import Trials

with running(snakemake) as job:
    own, trials, boot = job.settings, Trials(job), Bootstrap(job.settings["resamples"])
    estimates, attack = [], job.wildcards["attack"]
    # Each seed has its own epsilons. So the budget here only numbers the rates, from the lowest.
    for number, epsilon in enumerate(LEARNED.read(job.input["learned"])["epsilons"], 1):
        trial = trials.at(epsilon)
        sides = (pairs[pairs.successful] for pairs in (trial.fitting, trial.scored))
        auroc = refitted_auroc(job.build("detector"), *sides, job.seed, boot, own["refits"])
        found = [Estimate("epsilon", np.array([epsilon])), *impact(trial.scored, boot)]
        found.append(replace(auroc, protocol="paper", detector=own["name"]))
        estimates += [replace(one, attack=attack, budget=number) for one in found]
    if not estimates:
        note = "n/a: it reaches no fooling rate of the discrete attack"
        estimates = [Estimate("fooling_rate", note=note, attack=attack, budget=1)]
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
