from dataclasses import replace

import numpy as np
from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.reduced_probe import avoid_reduced
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.jobs.attacking import tools
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    own, scored = job.settings, read_clean(job.input["clean"])
    found = avoid_reduced(
        job.build("attack"),
        tools(job),
        job.build("detector"),
        Dumps(job, "fitting").pairs(own["cell"]["budget"]),
        read_clean(job.input["clean_train"]),
        scored[np.arange(len(scored))[: own["texts"]]],
        Bootstrap(own["resamples"]),
    )
    ESTIMATES.write(job.output["estimates"], tabulate(replace(one, **own["cell"]) for one in found))
