from job import running

from residue.attacks.base import make_examples
from residue.study.jobs.attacking import (
    LEARNED,
    avoided_flags,
    how_searched,
    searching_victim,
    tools,
)
from residue.study.jobs.samples import training_sample

with running(snakemake) as job:
    attack, rows = job.build("attack"), training_sample(job)
    if stored := job.one("stored"):
        found = LEARNED.read(stored)
    elif attack.source == "perturbation":
        victim = searching_victim(job)
        found = attack.learn(victim, victim.inputs_of(rows), rows.label.to_numpy())
        job.record.update(precision=victim.search_precision)
    else:
        found = attack.learn(make_examples(rows), own := tools(job), avoided_flags(job))
        job.record.update(how_searched(attack, own))
    LEARNED.write(job.output["learned"], found)
