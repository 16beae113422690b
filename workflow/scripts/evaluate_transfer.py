from dataclasses import replace

from dumps import Dumps
from job import build, running

from residue.analysis.transfer import transfer
from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import SCHEMA, cell_name, tabulate
from residue.progress import Progress
from residue.storage import write_table

with running(snakemake):
    given, params = snakemake.input, snakemake.params
    detector, boot = build(params.detector), Bootstrap(params.resamples)
    fitted = {
        cell_name(attack, budget): detector.load_at(given[f"fitted_{attack}"], budget)
        for attack, budgets in params.budgets.items()
        for budget in budgets
    }
    estimates = []
    progress = Progress("attacks and budgets scored", len(fitted))
    for attack, budgets in params.budgets.items():
        dumps, variant = Dumps(given, f"scored_{attack}"), params.variants[attack]
        for budget in budgets:
            estimates += [
                replace(one.noting(variant), attack=attack, budget=budget, detector=params.name)
                for one in transfer(fitted, dumps.pairs(budget), boot)
            ]
            progress.advance()
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
