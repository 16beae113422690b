from dataclasses import replace

from job import running

from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import SCHEMA, tabulate
from residue.evaluation.impact import impact_adaptive
from residue.storage import read_table, write_table

with running(snakemake):
    params, boot = snakemake.params, Bootstrap(snakemake.params.resamples)
    estimates = [
        replace(one, attack=snakemake.wildcards.attack, budget=params.budget, detector=detector)
        for detector, file in zip(params.detectors, snakemake.input, strict=True)
        for one in impact_adaptive(read_table(file), boot)
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
