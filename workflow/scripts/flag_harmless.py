from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation import fitting
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.protocols import harmless_flagged
from residue.study.jobs.pairs import Dumps

with running(snakemake) as job:
    own, dumps, boot = job.settings, Dumps(job), Bootstrap(job.settings["resamples"])
    fitted = fitting.load_at(job.build("detector"), job.input["fitted"], own["cell"]["budget"])
    found = harmless_flagged(fitted, dumps.pairs(own["swaps"]), dumps.clean, job.seed, boot)
    estimate = replace(found, detector=job.wildcards["detector"], **own["cell"])
    ESTIMATES.write(job.output["estimates"], tabulate([estimate]))
