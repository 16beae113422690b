from pathlib import Path

from job import running

from residue.core.storage import read_source
from residue.study.datasets import splits
from residue.study.datasets.samples import check_fitting_sample
from residue.study.stored.texts import KEYS, in_stored_order, text_key
from residue.victims.loading.importing import import_transformers

with running(snakemake) as job:
    import_transformers()
    from residue.victims.loading.pretrained import load_tokenizer

    own, files = job.settings, {split: Path(job.input[split]) for split in ("train", "test")}
    train, test = (splits.read_dataset(file, own["grades"]) for file in files.values())
    pretrained, data = Path(job.input["pretrained"]), splits.describe_files(files)
    names = data.pop("classes", own["classes"])
    classes = ["grade"] if own["grades"] else splits.name_classes(train, test, names)

    # A stored study has chosen its training texts already, perhaps from another copy of the data.
    stored = job.one("stored")
    chosen = splits.SplitSettings(**own["splits"] | ({"train_size": None} if stored else {}))
    inputs = splits.make_splits(train, test, chosen)
    if stored:
        inputs, departures = in_stored_order(inputs, stored)
        data |= departures
    KEYS.write(job.output["texts"], inputs.assign(key=inputs.text.map(text_key)))
    inputs["text"] = splits.cut_texts(
        inputs.text.tolist(), load_tokenizer(pretrained), own["tokens"]
    )
    check_fitting_sample(inputs)
    splits.INPUTS.write(job.output["inputs"], inputs)
    model = {"name": own["model"], **read_source(pretrained)}
    about = {"classes": classes, "data": data, "model": model}
    splits.DESCRIPTION.write(job.output["description"], about)
