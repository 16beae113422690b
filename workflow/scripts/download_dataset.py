from pathlib import Path

from job import running

from residue.study.datasets.hub import download_dataset

with running(snakemake):
    dataset = snakemake.params.dataset
    image, text = dataset["image_column"], dataset["text_column"] or "text"
    columns = {image: "image"} if image else {text: "text"}
    download_dataset(
        dataset["repository"],
        dataset["subset"],
        dataset["revision"],
        {**columns, dataset["label_column"] or "label": "label"},
        Path(snakemake.output.train).parent,
    )
