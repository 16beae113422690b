import pandas as pd
from job import running

from residue.attacks.tensor.perturbing import perturb
from residue.study.evaluation.measures import MEASURES
from residue.study.jobs.attacking import learned, searching_victim
from residue.study.jobs.measuring import instruments_of, measuring_detector
from residue.study.jobs.samples import own_sample

# A perturbed text can take more than a megabyte.
INPUTS_AT_ONCE = 512

with running(snakemake) as job:
    detector, instruments, rows = measuring_detector(job), instruments_of(job), own_sample(job)
    attack, victim, known, measured = job.build("attack"), searching_victim(job), learned(job), []
    for budget in job.settings["budgets"]:
        for start in range(0, len(rows), INPUTS_AT_ONCE):
            some = rows.iloc[start : start + INPUTS_AT_ONCE]
            inputs, labels, changed = victim.inputs_of(some), some.label.to_numpy(), {}
            for places, _, batch in perturb(attack, victim, inputs, labels, budget, known):
                changed.update(zip(some.id.iloc[places], batch, strict=True))
            values = detector.measure(list(changed.values()), instruments)
            measured += [(name, budget, own) for name, own in zip(changed, values, strict=True)]
    MEASURES.write(job.output["measures"], pd.DataFrame(measured, columns=MEASURES.columns))
    job.record.update(inputs=len(measured))
