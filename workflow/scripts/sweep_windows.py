from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.settings import WindowSettings
from residue.study.analysis.windows import sweep_windows
from residue.study.evaluation.estimates import CURVES, ESTIMATES, tabulate, tabulate_curves
from residue.study.jobs.pairs import Trials
from residue.victims.head import Head

with running(snakemake) as job:
    own, cell = job.settings, job.settings["cell"]
    sweep = sweep_windows(
        job.build("detector"),
        Head.load(job.input["head"]),
        Trials(job).at(cell["budget"]),
        WindowSettings(**own["window"]),
        Bootstrap(own["resamples"]),
        own["refits"],
    )
    CURVES.write(job.output["curves"], tabulate_curves(sweep.points, **cell))
    ESTIMATES.write(
        job.output["estimates"], tabulate(replace(one, **cell) for one in sweep.estimates)
    )
