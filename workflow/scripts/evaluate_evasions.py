from dataclasses import replace

from job import running

from residue.core.storage import read_table, write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import SCHEMA, tabulate
from residue.study.evaluation.impact import impact_adaptive

with running(snakemake):
    params, boot = snakemake.params, Bootstrap(snakemake.params.resamples)
    estimates = [
        replace(one, attack=snakemake.wildcards.attack, budget=params.budget, detector=detector)
        for detector, file in zip(params.detectors, snakemake.input, strict=True)
        for one in impact_adaptive(read_table(file), boot)
    ]
    write_table(snakemake.output.estimates, tabulate(estimates), SCHEMA)
