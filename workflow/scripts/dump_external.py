from job import running

from residue.attacks.records import RECORDS
from residue.study.jobs.dumps import dump_texts

with running(snakemake) as job:
    texts = RECORDS.read(job.input["examples"]).text.tolist()
    dump_texts(job.load_victim(), texts, job.output["features"])
    job.record.update(inputs=len(set(texts)), precision="float32")
