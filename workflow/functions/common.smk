# The checked config, the folders, and what the rules of every stage share.

import re
import sys
from pathlib import Path

from residue.study.config import (
    ADAPTIVE,
    HARMLESS,
    IMAGENET,
    MIXED,
    PAPERS_DETECTOR,
    is_avoiding,
    plain_name,
)
from residue.study.checks import load_config
from residue.core.errors import ResidueError
from residue.study.fingerprint import fingerprint
from residue.core.keyed import keyed_integer
from residue.core.names import is_folder, canonical_path

try:
    STUDY = load_config(config)
except ResidueError as error:
    sys.exit(f"Error: {error}")

ROOT = Path(workflow.basedir)
CORE_ENV = str(ROOT / "envs/core.yaml")

RESULTS = Path("results", STUDY.study)
PUBLISHED = f"results/published/{STUDY.study}"
TASK = RESULTS / "work/{task}"
RUN = TASK / "seed-{seed}"
INPUTS = TASK / "inputs.parquet"
DESCRIPTION = TASK / "inputs.json"
VICTIM = RUN / "victim"
SHARD = RUN / "attacks/{attack}/{split}-{shard}"
PART = RESULTS / "parts/{task}/seed-{seed}"
LOGS = RESULTS / "logs/{task}/seed-{seed}"

# Filled as rules ask for models, and read by the rules that fetch them.
MODELS = {}


wildcard_constraints:
    task="|".join(STUDY.tasks),
    seed=r"\d+",
    attack=r"\w+",
    detector=r"\w+",
    split="train|dev|test",
    shard=r"\d+",
    member=r"\d+",


def task_of(wildcards):
    return STUDY.task_settings[wildcards.task]


def in_run(pattern, wildcards, **others):
    """The files of a pattern for a job's own task and seed."""
    return expand(pattern, task=wildcards.task, seed=wildcards.seed, **others)


def attack_of(wildcards):
    return task_of(wildcards).attack(wildcards.attack)


def attack_params(wildcards):
    return task_of(wildcards).attack_spec(wildcards.attack)


def attack_names(*sources):
    """A wildcard constraint for the attacks whose examples come from one of `sources`."""
    tasks = STUDY.task_settings.values()
    names = {
        name
        for task in tasks
        for name in task.sharded_attacks
        if task.attack(name).source in sources
    }
    return "|".join(sorted(names)) or "(?!)"


def task_names(images):
    """A wildcard constraint for the tasks on images, or for those on texts."""
    names = [name for name, task in STUDY.task_settings.items() if bool(task.vgg) == images]
    return "|".join(names) or "(?!)"


def victim_class(wildcards):
    if task_of(wildcards).vgg:
        return "residue.victims.image:ImageVictim"
    if wildcards.get("attack") and attack_of(wildcards).source == "perturbation":
        return "residue.victims.embedded:EmbeddedVictim"
    return "residue.victims.text:TextVictim"


def sample_size(wildcards):
    sample = task_of(wildcards).sample_of(wildcards.attack)
    return sample.train if wildcards.split == "train" else sample.test


def shard_count(wildcards):
    return task_of(wildcards).sample_of(wildcards.attack).shards


def code(script, *specs):
    """A param that changes when a script, or any library code that it reaches, does.

    Each spec names a module that the script imports by name: itself, or as an `entry`.
    """
    names = (spec if isinstance(spec, str) else spec["entry"] for spec in specs)
    modules = (name.rsplit(":", 1)[0] for name in names)
    return fingerprint(ROOT / "workflow/scripts" / f"{script}.py", *modules)


def download_key(name, *details):
    """A folder name that differs whenever the download would."""
    return f"{re.sub(r'[^A-Za-z0-9._-]', '--', name)}-{keyed_integer(*details) % 16**8:08x}"


def model_folder(name):
    """Where a model will be once it is downloaded, or copied from the user's own folder."""
    if is_folder(name):
        key = download_key(canonical_path(name).resolve().name, canonical_path(name))
        MODELS[key] = {"folder": canonical_path(name)}
        return f"resources/own_models/{key}"
    revision = STUDY.model_revisions.get(name, "main")
    key = download_key(name, revision)
    MODELS[key] = {"name": name, "revision": revision}
    return f"resources/models/{key}"
