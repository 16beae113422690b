from pathlib import Path

from job import running

from residue.hub import download_dataset

with running(snakemake):
    dataset = snakemake.params.dataset
    download_dataset(
        dataset["repository"],
        dataset["subset"],
        dataset["revision"],
        {dataset["text_column"] or "text": "text", dataset["label_column"] or "label": "label"},
        Path(snakemake.output.train).parent,
    )
