from dataclasses import replace

from dumps import Dumps, read_clean
from job import running

from residue.core.storage import write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.sizes import attack_sizes
from residue.study.evaluation.estimates import SCHEMA, tabulate
from residue.victims.embedded import EmbeddedVictim

with running(snakemake):
    given, boot = snakemake.input, Bootstrap(snakemake.params.resamples)
    components = Components.fit(read_clean(given.clean_train).outputs.embeddings)
    victim = EmbeddedVictim.load(given.victim, "cpu")  # Only its embedding layer runs.
    estimates = [
        replace(one.noting(snakemake.params.variants[attack]), attack=attack, budget=budget)
        for attack, budgets in snakemake.params.budgets.items()
        for budget in budgets
        for one in attack_sizes(
            victim, components, Dumps(given, f"scored_{attack}").pairs(budget, edits=True), boot
        )
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
