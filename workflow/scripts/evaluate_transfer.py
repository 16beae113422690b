from dataclasses import replace

from job import running

from residue.core.progress import Progress
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.transfer import opening, transfer
from residue.study.datasets.splits import INPUTS
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, cell_name, tabulate
from residue.study.jobs.pairs import Dumps, read_all

with running(snakemake) as job:
    own, detector, boot = job.settings, job.build("detector"), Bootstrap(job.settings["resamples"])
    cells = {
        cell_name(attack, budget): (attack, budget)
        for attack, budgets in own["budgets"].items()
        for budget in budgets
    }
    fits = {
        cell: fitting.load_refitted(detector, job.input[f"fits_{attack}"], budget)
        for cell, (attack, budget) in cells.items()
    }
    origins = own["origins"]
    texts = {origin: job.input[f"texts_{attack}"] for attack, origin in origins.items()}
    openings = {
        origin: set(map(opening, read_all(INPUTS, files[::2]).text))
        for origin, files in texts.items()
        if len(texts) > 1
    }
    estimates, progress = [], Progress("attacks and budgets scored", len(cells))
    for attack, budget in cells.values():
        seen = {
            cell: openings[origins[other]]
            for cell, (other, _) in cells.items()
            if origins[other] != origins[attack]
        }
        for one in transfer(fits, Dumps(job, f"scored_{attack}").pairs(budget), boot, seen):
            one = one.noting(own["variants"][cells[one.fitted_on][0]], own["variants"][attack])
            estimates.append(replace(one, attack=attack, budget=budget, detector=own["name"]))
        progress.advance()
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
