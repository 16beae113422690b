from pathlib import Path

from job import running

from residue.core.storage import write_dataset, write_json
from residue.study.datasets.own_files import import_files
from residue.tables.source import FileOptions
from residue.victims.own_model import class_names

with running(snakemake):
    dataset = snakemake.params.dataset
    splits, classes = import_files(
        {split: Path(snakemake.input[split]) for split in ("train", "test")},
        FileOptions(**{key: dataset[key] for key in FileOptions.model_fields if key in dataset}),
        f"task_settings.{snakemake.wildcards.task}.dataset",
        class_names(model) if (model := snakemake.input.model) else dataset["classes"],
        dataset["grades"],
        dataset["labels_are"],
    )
    write_dataset(Path(snakemake.output.train).parent, splits)
    write_json(snakemake.output.source, {"name": dataset["name"], "classes": classes})
