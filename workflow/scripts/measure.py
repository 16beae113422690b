from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
from job import running
from measuring import attacks_of, set_up

from residue.core.storage import read_table, write_table
from residue.detectors.features import MEASURES_SCHEMA, at_budget

with running(snakemake) as record:
    detector, instruments, originals = set_up(snakemake)
    rows = originals.assign(budget=None)
    if files := snakemake.input.get("attacked"):
        attacked = attacks_of(originals, files)
        wanted = np.any(
            [at_budget(attacked, budget) for budget in snakemake.params.budgets], axis=0
        )
        rows = attacked[wanted]

    # A log's originals have ids of their own, and were not trained on.
    trained = read_table(snakemake.input.inputs).query("split == 'train'").set_index("id").text
    fitting = rows[rows.id.isin(trained.index)]
    sources = dict(zip(fitting.text, trained[fitting.id], strict=True))

    inputs = resolve_name(snakemake.params.victim).inputs_of(rows)
    values = list(detector.measure(inputs, replace(instruments, sources=sources))) if inputs else []
    rows = rows.assign(values=np.fromiter(values, object))
    write_table(snakemake.output.measures, rows, MEASURES_SCHEMA)
    record.update(inputs=len(inputs), precision="float32")
