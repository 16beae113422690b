from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.sizes import attack_sizes
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    own, boot = job.settings, Bootstrap(job.settings["resamples"])
    components = Components.fit(read_clean(job.input["clean_train"]).outputs.embeddings)
    victim = job.load_victim("cpu")  # Only its embedding layer runs.
    estimates = [
        replace(one.noting(own["variants"][attack]), attack=attack, budget=budget)
        for attack, budgets in own["budgets"].items()
        for budget in budgets
        for one in attack_sizes(
            victim, components, Dumps(job, f"scored_{attack}").pairs(budget, edits=True), boot
        )
    ]
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
