from dumps import Dumps, read_clean
from job import running

from residue.core.storage import write_table
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.residue_plot import residue_curves
from residue.study.evaluation.estimates import CURVE_SCHEMA, tabulate_curves

with running(snakemake):
    cell = snakemake.params.cell
    components = Components.fit(read_clean(snakemake.input.clean_train).outputs.embeddings)
    pairs = Dumps(snakemake.input, "scored").pairs(cell["budget"])
    boot = Bootstrap(snakemake.params.resamples)
    points = residue_curves(components, pairs[pairs.successful], boot)
    write_table(snakemake.output.curves, tabulate_curves(points, **cell), CURVE_SCHEMA)
