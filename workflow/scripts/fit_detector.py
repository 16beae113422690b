from job import running

from residue.study.evaluation.fitting import Fit, fit_budgets
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    own, fit = job.settings, Fit(job.build("detector"), job.one("mix_fit"))
    pairs, clean = Dumps(job, "fitting").pairs, read_clean(job.input["clean_train"])
    fit_budgets(fit, pairs, own["budgets"], clean, job.seed, own["refits"], job.output["fits"])
