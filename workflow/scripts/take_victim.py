from pathlib import Path

from job import running

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.names import short_name
from residue.study.datasets.splits import DESCRIPTION, INPUTS
from residue.study.jobs.dumps import read_dump
from residue.study.stored import formats
from residue.study.stored.victim import check_answers, check_same_inputs, copy_victim

with running(snakemake) as job, atomic(job.output["victim"]) as folder:
    given, victim_class = job.input, job.victim_class
    stored, inputs = Path(given["stored"]), INPUTS.read(given["inputs"])
    if "stored_inputs" in given:
        check_same_inputs(inputs, given["stored_inputs"])
        descriptions = (
            DESCRIPTION.read(given[one]) for one in ("description", "stored_description")
        )
        models = [one["model"] for one in descriptions]
        is_same_model = len({(short_name(one["name"]), one.get("revision")) for one in models}) == 1
    else:
        hashes = formats.pretrained_hashes(Path(given["pretrained"]))
        is_same_model = hashes == formats.HASHES.read(given["hashes"])["pretrained"]
    if not is_same_model:
        raise ResidueError(f"{stored} was fine-tuned from other weights than this config's model")

    if (stored / "adapter_config.json").exists():
        from residue.victims.training.low_rank import ADAPTER, restore

        restore(stored, Path(given["pretrained"]), job.settings["max_tokens"], folder)
        copy_victim(stored, folder / ADAPTER)
    else:
        copy_victim(stored, folder)

    if file := given.get("answers"):
        if file.endswith(".parquet"):
            answers = formats.ANSWERS.read(file)
        else:
            rows = INPUTS.read(Path(file).with_suffix(".parquet"))
            answers = rows.assign(logits=list(read_dump(file).logits))
        victim = victim_class.load(folder, job.config["device"], job.settings["precision"])
        check_answers(victim, inputs, answers, str(stored))
