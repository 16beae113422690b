from job import running

from residue.attacks.records import PERTURBATIONS
from residue.attacks.tensor.perturbing import run_perturbation
from residue.study.jobs.attacking import learned, own_sample
from residue.study.jobs.dumping import write_dump

with running(snakemake) as job:
    attack, victim, rows = job.build("attack"), job.load_victim(), own_sample(job)
    records, outputs = run_perturbation(attack, victim, victim.inputs_of(rows), rows, learned(job))
    write_dump(job.output["features"], outputs)
    PERTURBATIONS.write(job.output["examples"], records)
    job.record.update(inputs=len(rows), precision=victim.search_precision)
