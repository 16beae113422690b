from dataclasses import replace

from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.evaluation.scoring import SCORES, Scorer
from residue.study.jobs.pairs import Dumps

with running(snakemake) as job:
    own, scored, attack = job.settings, Dumps(job), job.wildcards["attack"]
    scorer = Scorer(
        job.wildcards["detector"],
        job.build("detector"),
        job.input["fits"],
        scored.clean,
        job.seed,
        Bootstrap(own["resamples"]),
        own["refits"] if own["in_sample"] else None,
    )
    scores, found = scorer.score_budgets(scored.pairs, own["budgets"])
    estimates = (replace(one.noting(own["variant"]), attack=attack) for one in found)
    SCORES.write(job.output["scores"], scores)
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
