from pathlib import Path

from job import running

from residue.study.datasets import splits
from residue.study.datasets.images import quantise, read_images
from residue.study.datasets.samples import check_fitting_sample

with running(snakemake) as job:
    own, files = job.settings, {split: Path(job.input[split]) for split in ("train", "test")}
    columns = own["image_column"] or "image", own["label_column"] or "label"
    train, test = (read_images(file, *columns) for file in files.values())
    classes = splits.name_classes(train, test, own["classes"])

    inputs = splits.make_splits(train, test, splits.SplitSettings(**own["splits"]))
    if own["levels"]:
        inputs["image"] = [quantise(image, own["levels"]) for image in inputs.image]
    check_fitting_sample(inputs)
    splits.IMAGE_INPUTS.write(job.output["inputs"], inputs)
    about = {"classes": classes, "data": splits.describe_files(files), "model": {"name": "VGG-16"}}
    splits.DESCRIPTION.write(job.output["description"], about)
