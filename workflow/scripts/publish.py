from pathlib import Path

from job import running

from residue.study.lineage.conflicts import published_folder
from residue.study.report.examples import SHOWN
from residue.study.report.publishing import publish

with running(snakemake) as job:
    examples = list(map(SHOWN.read, job.input.get("examples", [])))
    parts = dict.fromkeys(Path(file).parent for file in job.input.get("parts", []))
    packs = list(map(Path, job.input.get("packs", [])))
    publish(list(parts), published_folder(Path(job.records.root)), examples, packs)
