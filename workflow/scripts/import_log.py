import hashlib
from pathlib import Path

from job import running

from residue.attacks.records import RECORDS
from residue.study.datasets.attack_logs import import_log
from residue.study.datasets.splits import DESCRIPTION, INPUTS

with running(snakemake) as job:
    path, train_path, *_ = [*job.input["logs"], None]
    classes, name = DESCRIPTION.read(job.input["description"])["classes"], job.wildcards["attack"]
    inputs, examples = import_log(name, path, train_path, classes, job.settings["encoding"])
    INPUTS.write(job.output["inputs"], inputs)
    RECORDS.write(job.output["examples"], examples)
    hashes = [hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in job.input["logs"]]
    job.record.update(inputs=len(inputs), sha256=hashes)
