from pathlib import Path

from job import running

from residue.core.storage import SOURCE
from residue.study.datasets.own_files import import_files
from residue.study.datasets.splits import write_dataset
from residue.tables.source import FileOptions
from residue.victims.own_model import class_names

with running(snakemake) as job:
    dataset = job.settings["dataset"]
    tables, classes = import_files(
        {split: Path(job.input[split]) for split in ("train", "test")},
        FileOptions(**{key: dataset[key] for key in FileOptions.model_fields}),
        f"task_settings.{job.wildcards['task']}.dataset",
        class_names(job.input["model"]) if "model" in job.input else dataset["classes"],
        dataset["grades"],
        dataset["labels_are"],
    )
    write_dataset(job.output["train"].parent, tables)
    SOURCE.write(job.output["source"], {"name": dataset["name"], "classes": classes})
