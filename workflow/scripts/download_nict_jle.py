import hashlib

from job import running

from residue.core.fetching import FROM_DATA_DIR, fetch
from residue.core.storage import SOURCE
from residue.study.datasets.nict_jle import read_corpus
from residue.study.datasets.splits import write_dataset

with running(snakemake) as job:
    url = job.settings["url"]
    archive = fetch(url, f"{FROM_DATA_DIR} nict_jle/{{train,test}}.parquet")
    write_dataset(job.output["train"].parent, read_corpus(archive))
    SOURCE.write(
        job.output["source"], {"name": url, "revision": hashlib.sha256(archive).hexdigest()}
    )
