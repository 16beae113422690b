from dumps import Trials
from job import build, running

from residue.analysis.settings import WindowSettings
from residue.analysis.windows import sweep_windows
from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import CURVE_SCHEMA, tabulate_curves
from residue.storage import write_table
from residue.victims.head import Head

with running(snakemake):
    params = snakemake.params
    points = sweep_windows(
        build(params.detector),
        Head.load(snakemake.input.head),
        Trials(snakemake).at(params.cell["budget"]),
        WindowSettings(**params.window),
        Bootstrap(params.resamples),
    )
    write_table(snakemake.output.curves, tabulate_curves(points, **params.cell), CURVE_SCHEMA)
