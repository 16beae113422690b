from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.fitting import Fit, fit_budgets
from residue.study.evaluation.scoring import SCORES, Scorer
from residue.study.jobs.dumps import Dumps, read_clean

with running(snakemake) as job:
    own, detector, folder = job.settings, job.build("detector"), job.output["fits"]
    fit, clean = Fit(detector, job.input.get("mix_fit")), read_clean(job.input["clean_train"])
    fitting = Dumps(job, "fitting")
    fit_budgets(fit, fitting.pairs, own["budgets"], clean, job.seed, own["refits"], folder)

    name, scored, boot = job.wildcards["detector"], Dumps(job), Bootstrap(own["resamples"])
    in_sample_refits = own["refits"] if own["in_sample"] else None
    scorer = Scorer(name, detector, folder, scored.clean, job.seed, boot, in_sample_refits)
    scores, found = scorer.score_budgets(scored.pairs, own["budgets"])
    attack = job.wildcards["attack"]
    estimates = (replace(one.noting(own["variant"]), attack=attack) for one in found)
    SCORES.write(job.output["scores"], scores)
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
