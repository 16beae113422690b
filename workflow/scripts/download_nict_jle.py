import hashlib
from pathlib import Path

from job import running

from residue.core.fetching import FROM_DATA_DIR, fetch
from residue.core.storage import write_dataset, write_json
from residue.study.datasets.nict_jle import read_corpus

with running(snakemake):
    archive = fetch(snakemake.params.url, f"{FROM_DATA_DIR} nict_jle/{{train,test}}.parquet")
    write_dataset(Path(snakemake.output.train).parent, read_corpus(archive))
    source = {"name": snakemake.params.url, "revision": hashlib.sha256(archive).hexdigest()}
    write_json(snakemake.output.source, source)
