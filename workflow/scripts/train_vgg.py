from pathlib import Path

from job import running

from residue.data.images import pixels
from residue.storage import read_json, read_table
from residue.victims.hardware import choose_device, has_bfloat16
from residue.victims.image_training import train_vgg
from residue.victims.optimising import training_seed
from residue.victims.settings import ImageSettings, TrainingSettings

with running(snakemake) as record:
    train = read_table(snakemake.input.inputs).query("split == 'train'")
    device = choose_device(snakemake.config["device"])
    model = train_vgg(
        pixels(train),
        train.label.to_numpy(),
        classes=len(read_json(snakemake.input.description)["classes"]),
        weights=snakemake.input.weights or None,
        network=ImageSettings(**snakemake.params.vgg),
        settings=TrainingSettings(**snakemake.params.training),
        seed=training_seed(int(snakemake.wildcards.seed), snakemake.wildcards.get("member")),
        device=device,
    )
    model.save(Path(snakemake.output.victim))
    record.update(inputs=len(train), precision="bfloat16" if has_bfloat16(device) else "float32")
