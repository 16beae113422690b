from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.impact import performance, top5_accuracy
from residue.study.jobs.pairs import read_clean

with running(snakemake) as job:
    clean, boot = read_clean(job.input["clean"]), Bootstrap(job.settings["resamples"])
    measures = [performance, top5_accuracy] if job.settings["top5"] else [performance]
    ESTIMATES.write(job.output["estimates"], tabulate(one(clean, boot) for one in measures))
