"""Where each download lies, and what is fetched for it."""

import re

from residue.attacks.textattack.environment import environment_name, pinned_lists
from residue.attacks.textattack.recipes import Recipe
from residue.core.keyed import keyed_integer
from residue.core.names import is_folder
from residue.study.config.keys import IMAGENET_MODEL, Dataset
from residue.study.home import find_workflow
from residue.study.needs.job import Files, Job, Settings, Timeless, users
from residue.text.word_lists import NEIGHBOURS_FILE, NLTK_FOLDER

_ORIGIN = {"repository", "subset", "revision", "url", "text_column", "image_column", "label_column"}


def _key(name: str, *details: object) -> str:
    return f"{re.sub(r'[^A-Za-z0-9._-]', '--', name)}-{keyed_integer(*details) % 16**8:08x}"


def model(job: Job, name: str) -> str:
    """By its name on the hub, or the user's folder."""
    if is_folder(name):
        return users(name)
    return f"<resources>/models/{_key(name, job.config.model_revisions.get(name, 'main'))}"


def model_source(job: Job) -> Settings:
    config = job.config
    names = [IMAGENET_MODEL, config.validity.encoder, config.validity.language_model]
    names += [task.victim.model for task in config.task_settings.values() if task.victim]
    users_of_models = [
        *(one.kind for one in _attacks(job)),
        *map(config.detector, config.detectors),
    ]
    names += [name for one in users_of_models for name in getattr(one, "models", {}).values()]
    name = next(name for name in names if model(job, name).endswith(f"/{job.key}"))
    return {"name": name, "revision": config.model_revisions.get(name, "main")}


def dataset_key(dataset: Dataset) -> str:
    return _key(dataset.name, dataset.model_dump(include=_ORIGIN))


def dataset_source(job: Job) -> Settings:
    datasets = (task.dataset for task in job.config.task_settings.values())
    return next(one for one in datasets if dataset_key(one) == job.key).model_dump(include=_ORIGIN)


def wordnet_key(job: Job) -> str:
    return f"own-{job.config.study}" if job.config.wordnet_dir else "3.0"


def wordnet(job: Job) -> str:
    return f"<resources>/wordnet/{wordnet_key(job)}"


def nltk_data(job: Job) -> str:
    return _word_list(job, NLTK_FOLDER)


def neighbours(job: Job) -> str:
    return _word_list(job, NEIGHBOURS_FILE)


def _word_list(job: Job, place: str) -> str:
    if (folder := job.config.data_dir) and (folder / place).exists():
        return users(folder / place)
    return Timeless(f"<resources>/{place}")


def recipe_files(job: Job) -> Files:
    """What it takes to run one of TextAttack's recipes."""
    files: Files = {"wordnet": wordnet(job), "nltk_data": nltk_data(job)}
    files |= {role: model(job, name) for role, name in job.kind.models.items()}
    return files | {"environment": Timeless(f"<resources>/environments/{_environment(job)}")}


def recipe_cache(job: Job) -> str:
    key = _key(job.attack, job.task.attack_spec(job.attack), {"name": _environment(job)})
    return Timeless(f"<resources>/textattack/{key}")


def cached_recipe_files(job: Job) -> Files:
    return recipe_files(_cached_attack(job))


def cached_recipe(job: Job) -> Settings:
    own = _cached_attack(job)
    return {"attack": own.task.attack_spec(own.attack)}


def environment_lists(job: Job) -> Settings:
    """By their names in envs/."""
    lists = (pinned_lists(find_workflow() / "envs", tensorflow) for tensorflow in (False, True))
    return {"lists": [one.name for one in next(o for o in lists if environment_name(o) == job.key)]}


def _environment(job: Job) -> str:
    recipe = job.kind
    assert isinstance(recipe, Recipe)
    return environment_name(pinned_lists(find_workflow() / "envs", recipe.needs_tensorflow))


def _cached_attack(job: Job) -> Job:
    recipes = (one for one in _attacks(job) if isinstance(one.kind, Recipe))
    return next(one for one in recipes if recipe_cache(one) == f"<resources>/textattack/{job.key}")


def _attacks(job: Job) -> list[Job]:
    tasks = job.config.task_settings
    return [job.but(name=name, attack=one) for name in tasks for one in tasks[name].attack_settings]
