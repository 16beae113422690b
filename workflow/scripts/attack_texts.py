from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import RECORDS
from residue.attacks.search.runner import run_attack
from residue.study.jobs.attacking import avoided_flags, how_searched, tools
from residue.study.jobs.dumping import dump_texts
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    attack, examples, own = job.build("attack"), make_examples(own_sample(job)), tools(job)
    records = run_attack(attack, examples, own, avoided_flags(job))
    dump_texts(own.victim, records.text.tolist(), job.output["features"])
    RECORDS.write(job.output["examples"], records)
    job.record.update(inputs=len(examples), **how_searched(attack, own))
