"""Jobs from a dataset to a task's inputs, its victims, and their dumps of clean inputs."""

from functools import cache
from typing import Any

from residue.attacks.textattack.log import TextAttackLog
from residue.core.names import canonical_path
from residue.study.config import IMAGENET, IMAGENET_MODEL
from residue.study.plan import resources, rules
from residue.study.plan.graph import File, Inputs, Job, Run, source

EMBEDDED = {"entry": "residue.victims.embedded:EmbeddedVictim"}


def engine(run: Run, attack: str | None = None) -> dict[str, str]:
    """The class that runs the victim, on clean inputs or on those of an attack."""
    if run.task.vgg:
        return {"entry": "residue.victims.image:ImageVictim"}
    if attack and run.task.attack(attack).source == "perturbation":
        return EMBEDDED
    return {"entry": "residue.victims.text:TextVictim"}


@cache
def prepare(run: Run) -> Job:
    """Makes the task's `inputs` and their `description`."""
    task, files = run.task, _dataset(run)
    settings: dict[str, Any] = {"splits": task.splits.model_dump(), "classes": task.dataset.classes}
    if task.vgg:
        columns = task.dataset.model_dump(include={"image_column", "label_column"})
        return run.job(
            rules.PREPARE_IMAGES, files, settings | columns | {"levels": task.vgg.levels}
        )
    assert task.victim
    settings |= {"grades": list(task.dataset.grades or []), "victim": task.victim.model_dump()}
    return run.job(rules.PREPARE_INPUTS, {**files, "pretrained": _pretrained(run)}, settings)


def _dataset(run: Run) -> dict[str, File]:
    task, dataset = run.task, run.task.dataset
    if dataset.source != "files":
        return resources.dataset(run.config, dataset)
    files = {split: source(getattr(dataset, split)) for split in ("train", "test")}
    # The labels mean a fine-tuned model's classes, unless the task names its own.
    if task.victim and task.victim.fine_tuned and not (dataset.classes or dataset.grades):
        files["model"] = _pretrained(run)
    job = run.job(rules.IMPORT_FILES, files, {"dataset": dataset.model_dump(mode="json")})
    return {split: job[split] for split in ("train", "test")}


def _pretrained(run: Run) -> File:
    assert run.task.victim
    return resources.model(run.config, run.task.victim.model)


@cache
def victim(run: Run, **member: int) -> File:
    """The attacked one, or with a `member` one of its peers in an ensemble."""
    task, prepared = run.task, prepare(run)
    inputs = {name: prepared[name] for name in ("inputs", "description")}
    settings = {"training": task.training.model_dump()}
    if task.vgg:
        if task.vgg.weights == IMAGENET:
            inputs["weights"] = resources.model(run.config, IMAGENET_MODEL)
        elif task.vgg.weights:
            inputs["weights"] = source(canonical_path(task.vgg.weights))
        rule = rules.TRAIN_VGG_PEER if member else rules.TRAIN_VGG
        return run.job(rule, inputs, settings | {"vgg": task.vgg.model_dump()}, **member)["victim"]
    assert task.victim
    inputs["pretrained"] = _pretrained(run)
    if task.victim.fine_tuned:
        return run.job(rules.ADOPT_VICTIM, inputs, {"victim": task.victim.model_dump()})["victim"]
    rule, limit = rules.TRAIN_PEER if member else rules.TRAIN_VICTIM, task.victim.max_tokens
    return run.job(rule, inputs, {**settings, "max_tokens": limit}, **member)["victim"]


@cache
def import_log(run: Run, attack: str) -> Job:
    log = run.task.attack(attack)
    assert isinstance(log, TextAttackLog)
    logs = [source(path) for path in (log.path, log.train_path) if path]
    inputs: Inputs = {"logs": logs, "description": prepare(run)["description"]}
    return run.job(rules.IMPORT_LOG, inputs, {"encoding": log.encoding}, attack=attack)


def origin_of(run: Run, attack: str) -> str:
    """Where the originals of an attack come from: a log brings its own."""
    return f"log-{attack}" if run.task.attack(attack).source == "log" else "task"


@cache
def clean_shards(run: Run, split: str, origin: str = "task") -> list[Job]:
    """All of a scored split. Of `train`, the clean sample or the attacked one if larger."""
    sample, is_log = run.task.sample, origin != "task"
    size = split == "train" and sample.train and sample.clean_train
    settings = {
        "victim": engine(run),
        "split": "test" if is_log and split == "dev" else split,  # A log has no `dev` part.
        "size": max(size, sample.train or 0) if size else None,
        "shards": sample.shards,
    }
    rows = import_log(run, origin.removeprefix("log-")) if is_log else prepare(run)
    inputs = {"inputs": rows["inputs"], "victim": victim(run)}
    return [
        run.job(rules.DUMP_CLEAN, inputs, settings, origin=origin, split=split, shard=shard)
        for shard in range(sample.shards)
    ]


def clean_dump(run: Run, split: str, origin: str = "task") -> list[File]:
    """Each shard's table, and then each shard's features."""
    shards = clean_shards(run, split, origin)
    return [shard[name] for name in ("examples", "features") for shard in shards]
