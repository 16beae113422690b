"""Jobs that fill resources/: models, datasets, word lists and TextAttack's environment."""

import re
from typing import Any

from residue.attacks.textattack.downloads import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.attacks.textattack.environment import environment_name, pinned_lists
from residue.attacks.textattack.recipes import Recipe
from residue.core.hub import model_files
from residue.core.keyed import keyed_integer
from residue.core.names import canonical_path, is_folder
from residue.study.config import Config, Dataset
from residue.study.home import find_workflow
from residue.study.plan import rules
from residue.study.plan.graph import File, Job, Rule, source

_ORIGIN = {"repository", "subset", "revision", "url", "text_column", "image_column", "label_column"}


def _key(name: str, *details: object) -> dict[str, str]:
    """A folder's name that differs whenever the download would."""
    return {
        "key": f"{re.sub(r'[^A-Za-z0-9._-]', '--', name)}-{keyed_integer(*details) % 16**8:08x}"
    }


def model(config: Config, name: str) -> File:
    """Downloaded, or copied from the user's folder so that only its model's files count."""
    if is_folder(name):
        folder = canonical_path(name)
        names = model_files(sorted(file.name for file in folder.iterdir()))
        files = {"files": [source(folder / name) for name in names]}
        return Job(rules.COPY_MODEL, "", _key(folder.resolve().name, folder), files)["model"]
    revision = config.model_revisions.get(name, "main")
    settings = {"name": name, "revision": revision}
    return Job(rules.DOWNLOAD_MODEL, "", _key(name, revision), {}, settings)["model"]


def wordnet(config: Config) -> Job:
    if not (folder := config.wordnet_dir):
        return Job(rules.PREPARE_WORDNET, "", {"key": "3.0"})
    files = [source(file) for file in sorted(folder.iterdir()) if file.is_file()]
    return Job(rules.PREPARE_WORDNET, "", _key("own", folder), {"source": files})


def dataset(config: Config, own: Dataset) -> dict[str, File]:
    """`train` and `test`, for any source but the user's `files`."""
    if own.source == "wordnet":
        words = wordnet(config)
        job = Job(rules.MAKE_GLOSSES, "", words.wildcards, {"wordnet": words["wordnet"]})
    elif own.source == "digits":
        job = Job(rules.MAKE_DIGITS)
    elif config.data_dir:
        folder = config.data_dir / own.name
        return {split: source(folder / f"{split}.parquet") for split in ("train", "test")}
    else:
        origin = own.model_dump(include=_ORIGIN)
        rule = rules.DOWNLOAD_NICT_JLE if own.source == "nict_jle" else rules.DOWNLOAD_DATASET
        job = Job(rule, "", _key(own.name, origin), {}, origin)
    return {split: job[split] for split in ("train", "test")}


def recipe_files(
    config: Config, name: str, recipe: Recipe, spec: dict[str, Any]
) -> dict[str, File]:
    """What it takes to run one of TextAttack's recipes, there or on our engine."""
    files = {
        "wordnet": wordnet(config)["wordnet"],
        "nltk_data": nltk_data(config),
        **{role: model(config, own) for role, own in recipe.models.items()},
    }
    if recipe.needs_neighbours:
        files["neighbours"] = _word_list(config, NEIGHBOURS_FILE, rules.DOWNLOAD_NEIGHBOURS)
    if not recipe.needs_textattack:
        return files
    lists = pinned_lists(find_workflow() / "envs", recipe.needs_tensorflow)
    environment = {"name": environment_name(lists)}
    building = Job(rules.BUILD_ENVIRONMENT, "", environment, {}, {"lists": list(map(str, lists))})
    files["environment"] = building["folder"]
    if recipe.needs_cache:
        key = _key(name, spec, environment)
        files["cache"] = Job(rules.FILL_RECIPE_CACHE, "", key, {**files}, {"attack": spec})["cache"]
    return files


def nltk_data(config: Config) -> File:
    return _word_list(config, NLTK_FOLDER, rules.DOWNLOAD_NLTK_DATA)


def _word_list(config: Config, place: str, download: Rule) -> File:
    if config.data_dir and (config.data_dir / place).exists():
        return source(config.data_dir / place)
    return Job(download)["words"]
