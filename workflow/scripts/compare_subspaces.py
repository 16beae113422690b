from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.subspaces import compare_subspaces
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.jobs.pairs import Trials

with running(snakemake) as job:
    own, boot = job.settings, Bootstrap(job.settings["resamples"])
    trial = Trials(job).at(own["cell"]["budget"])
    components = Components.fit(trial.clean_train.outputs.embeddings)
    found = compare_subspaces(components, trial, own["size"], boot, own["refits"])
    ESTIMATES.write(job.output["estimates"], tabulate(replace(one, **own["cell"]) for one in found))
