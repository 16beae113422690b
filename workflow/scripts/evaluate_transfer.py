from dataclasses import replace

from dumps import Dumps
from job import build, running

from residue.core.progress import Progress
from residue.core.storage import read_table, write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.transfer import opening, transfer
from residue.study.evaluation.estimates import SCHEMA, cell_name, tabulate

with running(snakemake):
    given, params = snakemake.input, snakemake.params
    detector, boot = build(params.detector), Bootstrap(params.resamples)
    cells = {
        cell_name(attack, budget): (attack, budget)
        for attack, budgets in params.budgets.items()
        for budget in budgets
    }
    fitted = {
        cell: detector.load_at(given[f"fitted_{attack}"], budget)
        for cell, (attack, budget) in cells.items()
    }
    origins = params.origins
    texts = {origin: given[f"texts_{attack}"] for attack, origin in origins.items()}
    openings = {
        origin: {opening(text) for file in files for text in read_table(file).text}
        for origin, files in texts.items()
        if len(texts) > 1
    }
    estimates = []
    progress = Progress("attacks and budgets scored", len(cells))
    for attack, budget in cells.values():
        seen = {
            cell: openings[origins[other]]
            for cell, (other, _) in cells.items()
            if origins[other] != origins[attack]
        }
        for one in transfer(fitted, Dumps(given, f"scored_{attack}").pairs(budget), boot, seen):
            one = one.noting(params.variants[cells[one.fitted_on][0]], params.variants[attack])
            estimates.append(replace(one, attack=attack, budget=budget, detector=params.name))
        progress.advance()
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
