from pathlib import Path

import pandas as pd
from job import running

from residue.attacks.records import PERTURBATIONS
from residue.attacks.tensor.perturbing import run_perturbation
from residue.study.jobs.attacking import learned, searching_victim
from residue.study.jobs.dumps import read_dump, write_dump
from residue.study.jobs.samples import own_sample
from residue.study.stored.attacks import stored_attacks
from residue.victims.outputs import Outputs

with running(snakemake) as job:
    attack, victim, rows = job.build("attack"), searching_victim(job), own_sample(job)
    if "epsilons" in (known := learned(job)):  # Those that `match_strength` found.
        attack = attack.model_copy(update={"budgets": sorted(set(known["epsilons"]))})
    stored = stored_attacks(files := job.input.get("stored", []), rows, attack.budgets)
    left = rows[~rows.id.isin(stored.id)]
    records, outputs = run_perturbation(attack, victim, victim.inputs_of(left), left, known)
    for number, own in stored.groupby("file"):
        dump = read_dump(Path(files[number]).with_suffix(".safetensors"))
        records, outputs = (
            pd.concat([records, own]),
            Outputs.join([outputs, dump[own.row.to_numpy()]]),
        )
    write_dump(job.output["features"], outputs)
    PERTURBATIONS.write(job.output["examples"], records)
    job.record.update(inputs=len(left), precision=victim.search_precision)
