"""The checked config, the folders, and what the rules of every stage share."""

import sys
from pathlib import Path

from residue.attacks.registry import ATTACKS
from residue.config import is_folder, load_config
from residue.detectors.registry import DETECTORS
from residue.errors import ResidueError
from residue.fingerprint import fingerprint
from residue.keyed import keyed_integer

try:
    STUDY = load_config(config)
except ResidueError as error:
    sys.exit(f"Error: {error}")

ROOT = Path(workflow.basedir)
CORE_ENV = str(ROOT / "envs/core.yaml")

RESULTS = f"results/{STUDY.study}"
PUBLISHED = f"results/published/{STUDY.study}"
TASK = RESULTS + "/work/{task}"
RUN = TASK + "/seed-{seed}"
LOGS = RESULTS + "/logs/{task}/seed-{seed}"


wildcard_constraints:
    task="|".join(STUDY.tasks),
    seed=r"\d+",
    attack=r"\w+",
    budget=r"[\d.]+",
    detector=r"\w+",
    split="train|dev|test",
    shard=r"\d+",


def task_of(wildcards):
    return STUDY.task_settings[wildcards.task]


def code(script, *modules):
    """A param that changes when a script, or any library code that it reaches, does."""
    return fingerprint(ROOT / "workflow/scripts" / f"{script}.py", *modules)


def download_key(name, *details):
    """A folder name that differs whenever the download would."""
    return f"{name.replace('/', '--')}-{keyed_integer(*details) % 16**8:08x}"


MODELS = {
    download_key(task.victim.model, task.victim.revision): task.victim
    for task in STUDY.task_settings.values()
}


def dataset_key(dataset):
    return download_key(dataset.name, dataset.model_dump(exclude={"classes"}))


DATASETS = {dataset_key(task.dataset): task.dataset for task in STUDY.task_settings.values()}


def pretrained_model(wildcards):
    victim = task_of(wildcards).victim
    if is_folder(victim.model):
        return victim.model
    return f"resources/models/{download_key(victim.model, victim.revision)}"


def dataset_files(wildcards):
    dataset = task_of(wildcards).dataset
    if dataset.source == "wordnet":
        folder = f"{WORDNET}-glosses"
    elif STUDY.data_dir:
        folder = STUDY.data_dir / dataset.name
    else:
        folder = f"resources/datasets/{dataset_key(dataset)}"
    return {split: f"{folder}/{split}.parquet" for split in ("train", "test")}
