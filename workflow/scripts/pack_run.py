from pathlib import Path

from job import running

from residue.core.atomic import atomic
from residue.study.jobs.pairs import read_clean
from residue.study.stored import formats, packing
from residue.study.stored.source import Source
from residue.study.stored.texts import KEYS
from residue.study.stored.victim import copy_victim

with running(snakemake) as job, atomic(job.output["packed"]) as folder:
    config, pretrained = job.settings["config"], []
    source = Source(Path(config["start_from"]), config) if config["start_from"] else None
    records = job.records.behind(one for one in job.input["results"] if job.records.owns(one))
    made = [
        {**one["job"], "file": Path(job.records.root, one["job"]["output"])}
        for one in records
        if one["job"].get("task") == job.wildcards["task"]
    ]
    folder.mkdir()
    packing.pack_scores(made, source, job.settings["taken"], folder)
    if "victim" in job.input:
        victim, keys = Path(job.input["victim"]), KEYS.read(job.input["texts"])
        copy_victim(next(victim.glob("adapter"), victim), folder / "victim")
        KEYS.write(folder / "texts.parquet", keys)
        clean = read_clean(job.input["clean"])
        answers = clean.rows[["id"]].assign(logits=list(clean.outputs.logits))
        formats.ANSWERS.write(folder / "answers.parquet", answers.merge(keys, on="id"))
        packing.pack_edits(made, source, keys, folder)
        packing.pack_learned(made, source, folder)
        packing.pack_measures(made, source, folder)
        pretrained = formats.pretrained_hashes(Path(job.input["pretrained"]))
    formats.seal(folder, pretrained)
