from pathlib import Path

from job import running

from residue.core.storage import write_dataset
from residue.study.datasets.images import make_digits

with running(snakemake):
    write_dataset(Path(snakemake.output.train).parent, make_digits())
