from pathlib import Path

from job import running

from residue.data.images import make_digits
from residue.storage import write_dataset

with running(snakemake):
    write_dataset(Path(snakemake.output.train).parent, make_digits())
