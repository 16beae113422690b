from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.learning import learning_curve
from residue.study.evaluation.estimates import CURVES, tabulate_curves
from residue.study.jobs.pairs import Trials

with running(snakemake) as job:
    own, boot = job.settings, Bootstrap(job.settings["resamples"])
    trial, name = Trials(job).at(own["cell"]["budget"]), job.wildcards["detector"]
    points = learning_curve(name, job.build("detector"), trial, boot, own["refits"])
    CURVES.write(job.output["curves"], tabulate_curves(points, **own["cell"]))
