import measuring
import pandas as pd
import perturbing
from job import running

from residue.attacks.tensor.perturbing import perturb
from residue.core.storage import write_table
from residue.detectors.features import MEASURES_SCHEMA

# A perturbed text can take more than a megabyte.
INPUTS_AT_ONCE = 512

with running(snakemake) as record:
    detector, instruments, rows = measuring.set_up(snakemake)
    attack, victim, learned = perturbing.set_up(snakemake)
    rows = rows[rows.id.isin(measuring.attacks_of(rows, snakemake.input.attacked).id)]
    measured = []
    for budget in snakemake.params.budgets:
        for start in range(0, len(rows), INPUTS_AT_ONCE):
            some = rows.iloc[start : start + INPUTS_AT_ONCE]
            inputs, labels, changed = victim.inputs_of(some), some.label.to_numpy(), {}
            for places, _, batch in perturb(attack, victim, inputs, labels, budget, learned):
                changed.update(zip(some.id.iloc[places], batch, strict=True))
            values = detector.measure(list(changed.values()), instruments)
            measured += [(name, budget, own) for name, own in zip(changed, values, strict=True)]
    table = pd.DataFrame(measured, columns=MEASURES_SCHEMA.names)
    write_table(snakemake.output.measures, table, MEASURES_SCHEMA)
    record.update(inputs=len(table), precision="float32")
