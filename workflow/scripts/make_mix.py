import numpy as np
from dumps import Dumps, read_clean
from job import running

from residue.core.storage import write_arrays, write_table
from residue.detectors.mix import SCHEMA, make_mix

with running(snakemake) as record:
    given, params = snakemake.input, snakemake.params
    pairs = {}
    for attack, budgets in params.budgets.items():
        dumps = Dumps(given, attack)
        pairs[attack] = [dumps.pairs(budget, edits=True) for budget in budgets]
    harmless = pairs.pop(params.harmless)
    clean, seed = read_clean(given.clean_train), int(snakemake.wildcards.seed)
    mixed = make_mix(clean, pairs, harmless, params.texts, seed).inputs
    arrays = {name: np.asarray(values) for name, values in vars(mixed.outputs).items()}
    write_arrays(snakemake.output.features, arrays)
    write_table(snakemake.output.examples, mixed.rows, SCHEMA)
    record.update(inputs=len(mixed))
