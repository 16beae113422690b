from pathlib import Path

from job import running

from residue.storage import read_json, read_table
from residue.victims.hardware import choose_device, has_bfloat16
from residue.victims.optimising import training_seed
from residue.victims.settings import TrainingSettings
from residue.victims.training import fine_tune

with running(snakemake) as record:
    train = read_table(snakemake.input.inputs).query("split == 'train'")
    # Read from the config, not from params: moving to another device is no reason to re-run.
    device = choose_device(snakemake.config["device"])
    fine_tune(
        Path(snakemake.input.pretrained),
        train.text.tolist(),
        train.label.tolist(),
        classes=read_json(snakemake.input.description)["classes"],
        max_tokens=snakemake.params.max_tokens,
        settings=TrainingSettings(**snakemake.params.training),
        seed=training_seed(int(snakemake.wildcards.seed), snakemake.wildcards.get("member")),
        device=device,
        out=Path(snakemake.output.victim),
    )
    record.update(inputs=len(train), precision="bfloat16" if has_bfloat16(device) else "float32")
