from job import running

from residue.study.datasets.hub import download_dataset

with running(snakemake) as job:
    own = job.settings
    image, text = own["image_column"], own["text_column"] or "text"
    columns = {
        **({image: "image"} if image else {text: "text"}),
        own["label_column"] or "label": "label",
    }
    folder = job.output["train"].parent
    download_dataset(own["repository"], own["subset"], own["revision"], columns, folder)
