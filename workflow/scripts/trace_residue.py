from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.residue_plot import residue_curves
from residue.study.evaluation.estimates import (
    CURVES,
    tabulate_curves,
)
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    cell, boot = job.settings["cell"], Bootstrap(job.settings["resamples"])
    components = Components.fit(read_clean(job.input["clean_train"]).outputs.embeddings)
    pairs = Dumps(job).pairs(cell["budget"])
    points = residue_curves(components, pairs[pairs.successful], boot)
    CURVES.write(job.output["curves"], tabulate_curves(points, **cell))
