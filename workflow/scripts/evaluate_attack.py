from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.impact import impact, impact_avoiding
from residue.study.jobs.pairs import Dumps

with running(snakemake) as job:
    own, dumps, estimates = job.settings, Dumps(job), []
    boot = Bootstrap(own["resamples"])
    for budget in own["budgets"]:
        if "avoided" in own:
            flags = fitting.load_flags(job.build("avoided"), job.input["avoided"], budget)
            found = impact_avoiding(flags, own["name"], dumps.pairs(budget), boot)
        else:
            found = impact(dumps.pairs(budget), boot)
        cell = {"attack": job.wildcards["attack"], "budget": budget}
        estimates += [replace(one.noting(own["variant"]), **cell) for one in found]
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
