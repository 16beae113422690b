from dataclasses import replace

from job import running

from residue.attacks.adaptive import EVASIONS
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.impact import impact_adaptive

with running(snakemake) as job:
    found = impact_adaptive(
        EVASIONS.read(job.input["evasions"]), Bootstrap(job.settings["resamples"])
    )
    cell = {name: job.wildcards[name] for name in ("attack", "detector")}
    estimates = (replace(one, budget=job.settings["budget"], **cell) for one in found)
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
