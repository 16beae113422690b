from job import running

from residue.attacks.records import PERTURBATIONS
from residue.attacks.tensor.perturbing import run_perturbation
from residue.study.jobs.attacking import learned
from residue.study.jobs.dumping import write_dump
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    attack, victim, rows = job.build("attack"), job.load_victim(), own_sample(job)
    if "epsilons" in (known := learned(job)):  # Those that `match_strength` found.
        attack = attack.model_copy(update={"budgets": sorted(set(known["epsilons"]))})
    records, outputs = run_perturbation(attack, victim, victim.inputs_of(rows), rows, known)
    write_dump(job.output["features"], outputs)
    PERTURBATIONS.write(job.output["examples"], records)
    job.record.update(inputs=len(rows), precision=victim.search_precision)
