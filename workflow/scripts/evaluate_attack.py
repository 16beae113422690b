from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.impact import impact, impact_avoiding, words_changed
from residue.study.jobs.pairs import Dumps

with running(snakemake) as job:
    own, dumps, estimates = job.settings, Dumps(job), []
    boot = Bootstrap(own["resamples"])
    for budget in own["budgets"]:
        pairs = dumps.pairs(budget, edits=own["edits_words"])
        if "avoided" in own:
            flags = fitting.load_flags(job.build("avoided"), job.input["avoided"], budget)
            found = impact_avoiding(flags, own["name"], pairs, boot)
        else:
            found = impact(pairs, boot)
        if own["edits_words"]:
            found.append(words_changed(pairs, boot))
        cell = {"attack": job.wildcards["attack"], "budget": budget}
        estimates += [replace(one.noting(own["variant"]), **cell) for one in found]
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
