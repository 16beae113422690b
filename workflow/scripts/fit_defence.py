from contextlib import suppress

from job import running

from residue.core.atomic import atomic
from residue.detectors.base import CannotFit, FittingData
from residue.study.evaluation import fitting
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    budget, fit = (
        job.settings["budget"],
        fitting.Fit(job.build("detector"), job.one("mix_fit")),
    )
    pairs = Dumps(job, "fitting").pairs(budget)
    data = FittingData(pairs[pairs.successful], read_clean(job.input["clean_train"]), job.seed)
    # Without a fit the folder stays empty, and the estimates that need one say so.
    with atomic(job.output["fitted"]) as folder, suppress(CannotFit):
        folder.mkdir()
        fit.detector.check_applies(data.labelled()[0])
        fitted = fit(data)
        if job.settings["is_avoided"]:
            fitting.set_threshold(fitted, data)
        fitted.save(fitting.at(folder, budget))
