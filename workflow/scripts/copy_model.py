import shutil

from job import running

from residue.core.atomic import atomic

with running(snakemake), atomic(snakemake.output.model) as folder:
    folder.mkdir()
    for file in snakemake.input:
        shutil.copy(file, folder)
