from dataclasses import replace

from dumps import Dumps
from job import build, running

from residue.core.storage import write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import SCHEMA, tabulate
from residue.study.evaluation.protocols import harmless_flagged

with running(snakemake):
    given, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
    fitted = build(params.detector).load_at(given.fitted, params.cell["budget"])
    dumps, boot = Dumps(given, "scored"), Bootstrap(params.resamples)
    found = harmless_flagged(
        fitted, dumps.pairs(params.swaps), dumps.clean, int(wildcards.seed), boot
    )
    estimate = replace(found, detector=wildcards.detector, **params.cell)
    write_table(snakemake.output.estimates, tabulate([estimate]), SCHEMA)
