from job import running

from residue.attacks.records import RECORDS
from residue.attacks.search.runner import run_attack
from residue.study.jobs.attacking import attack_block, avoided_flags, how_searched, tools
from residue.study.jobs.dumps import dump_texts

with running(snakemake) as job:
    attack, own = job.build("attack"), tools(job)
    records = attack_block(job, lambda left: run_attack(attack, left, own, avoided_flags(job)))
    dump_texts(own.victim, records.text.tolist(), job.output["features"])
    RECORDS.write(job.output["examples"], records)
    job.record.update(how_searched(attack, own))
