from pathlib import Path

from job import running

from residue.core.storage import SOURCE
from residue.study.datasets.own_files import import_files
from residue.study.datasets.splits import hold_out, write_dataset
from residue.user_files.source import FileOptions
from residue.victims.own.model import class_names

with running(snakemake) as job:
    dataset = job.settings["dataset"]
    tables, classes = import_files(
        {split: Path(job.input[split]) for split in ("train", "test") if split in job.input},
        FileOptions(**{key: dataset[key] for key in FileOptions.model_fields}),
        f"task_settings.{job.wildcards['task']}.dataset",
        class_names(job.input["model"]) if "model" in job.input else dataset["classes"],
        dataset["grades"],
        dataset["labels_are"],
    )
    if share := dataset["test_share"]:
        tables = hold_out(tables["train"], share)
    write_dataset(job.output["train"].parent, tables)
    SOURCE.write(job.output["source"], {"name": dataset["name"], "classes": classes})
