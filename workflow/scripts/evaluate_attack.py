from dataclasses import replace

from dumps import Dumps
from job import build, running

from residue.core.storage import read_table, write_table
from residue.detectors.features import at_budget
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import SCHEMA, tabulate
from residue.study.evaluation.impact import impact, impact_avoiding
from residue.study.evaluation.protocols import judge_detectors

with running(snakemake):
    given, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
    dumps, boot = Dumps(given, "scored"), Bootstrap(params.resamples)
    tables = dict(zip(params.detectors, map(read_table, given.scores), strict=True))
    estimates = []
    for budget in params.budgets:
        pairs = dumps.pairs(budget)
        if params.avoided:
            avoided = build(params.avoided).load_at(given.avoided[0], budget)
            found = impact_avoiding(avoided, params.reference, pairs, boot)
        else:
            scores = {name: table[at_budget(table, budget)] for name, table in tables.items()}
            found = impact(pairs, boot)
            found += judge_detectors(scores, pairs, params.reference, int(wildcards.seed), boot)
        estimates += [
            replace(one.noting(params.variant), attack=wildcards.attack, budget=budget)
            for one in found
        ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
