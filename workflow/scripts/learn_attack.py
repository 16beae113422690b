from job import running

from residue.attacks.base import make_examples
from residue.study.jobs.attacking import (
    LEARNED,
    avoided_flags,
    how_searched,
    tools,
    training_sample,
)

with running(snakemake) as job:
    attack, examples, own = job.build("attack"), make_examples(training_sample(job)), tools(job)
    found = attack.learn(examples, own, avoided_flags(job))
    LEARNED.write(job.output["learned"], found)
    job.record.update(how_searched(attack, own))
