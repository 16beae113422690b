from dataclasses import replace

from dumps import Trials
from job import build, running

from residue.core.storage import write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.settings import WindowSettings
from residue.study.analysis.windows import sweep_windows
from residue.study.evaluation.estimates import CURVE_SCHEMA, SCHEMA, tabulate, tabulate_curves
from residue.victims.head import Head

with running(snakemake):
    params = snakemake.params
    sweep = sweep_windows(
        build(params.detector),
        Head.load(snakemake.input.head),
        Trials(snakemake).at(params.cell["budget"]),
        WindowSettings(**params.window),
        Bootstrap(params.resamples),
    )
    curves = tabulate_curves(sweep.points, **params.cell)
    write_table(snakemake.output.curves, curves, CURVE_SCHEMA)
    estimates = tabulate(replace(one, **params.cell) for one in sweep.estimates)
    write_table(snakemake.output.estimates, estimates, SCHEMA)
