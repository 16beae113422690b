"""The study's config, checked before any job starts. `config.yaml` explains every key."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    DirectoryPath,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from residue.attacks.registry import ATTACKS
from residue.data.splits import SplitSettings
from residue.detectors.registry import DETECTORS
from residue.errors import ResidueError
from residue.registry import Registry
from residue.settings import Settings
from residue.victims.settings import TrainingSettings

Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)


def _distinct(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise ValueError("has a repeated entry")
    return items


Choices = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
# Names become parts of paths.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Dataset(Settings):
    name: Name
    source: Literal["hub", "wordnet"] = "hub"
    repository: str | None = None
    subset: str | None = None
    revision: str = "main"
    text_column: str = "text"
    label_column: str = "label"
    classes: Choices[str] | None = None


class Victim(Settings):
    model: str = Field(min_length=1)
    revision: str = "main"
    max_tokens: int = Field(512, ge=8)


class Sample(Settings):
    train: PositiveInt | None = None
    test: PositiveInt | None = None
    clean_train: PositiveInt | None = None
    shards: PositiveInt = 1


class Task(Settings):
    title: str | None = None
    dataset: Dataset
    splits: SplitSettings = SplitSettings()
    victim: Victim
    training: TrainingSettings = TrainingSettings()
    sample: Sample = Sample()
    attacks: Choices[str] = ["saliency"]
    attack_settings: dict[str, dict[str, Any]] = {}
    main_attack: str = "saliency"
    main_budget: PositiveInt = 6


class Config(Settings):
    study: Name
    tasks: Choices[Name]
    seeds: Choices[Annotated[NonNegativeInt, Field(lt=2**32)]] = [0]
    score_on: Literal["test", "dev"] = "test"
    data_dir: DirectoryPath | None = None
    wordnet_dir: DirectoryPath | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    search_precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    threads: PositiveInt = 8
    resamples: int = Field(1000, ge=100, le=10_000)
    detectors: Choices[str]
    detector_settings: dict[str, dict[str, Any]] = {}
    task_settings: dict[Name, Task]


def load_config(raw: Mapping[str, Any]) -> Config:
    """Check every key and fill in the defaults, or raise one line that names the wrong key."""
    config = _validate(Config, raw, ())
    for name in config.tasks:
        if name not in config.task_settings:
            known = ", ".join(config.task_settings)
            raise ResidueError(f"config key tasks: unknown task {name!r}: choose from {known}")
    tasks = {}
    for name, task in config.task_settings.items():
        attacks = _resolve(ATTACKS, task.attacks, task.attack_settings, ("task_settings", name))
        tasks[name] = task.model_copy(
            update={"attack_settings": attacks, "title": task.title or name}
        )
    detectors = _resolve(DETECTORS, config.detectors, config.detector_settings, ())
    config = config.model_copy(
        update={
            "detector_settings": detectors,
            "task_settings": {name: tasks[name] for name in config.tasks},
        }
    )
    for key, fault in _conflicts(config):
        raise ResidueError(f"config key {key}: {fault}")
    return config


def _resolve(
    registry: Registry, chosen: list[str], given: dict[str, dict[str, Any]], at: tuple[str, ...]
) -> dict[str, dict[str, Any]]:
    """The full settings of the chosen attacks or detectors. The others' are only checked."""
    resolved = {}
    for name in [*chosen, *given]:
        try:
            kind = registry[name]
        except ResidueError as error:
            key = f"{registry.kind}s" if name in chosen else f"{registry.kind}_settings"
            raise ResidueError(f"config key {'.'.join((*at, key))}: {error}") from None
        place = (*at, f"{registry.kind}_settings", name)
        resolved[name] = _validate(kind, given.get(name, {}), place).model_dump()
    return {name: resolved[name] for name in chosen}


def _conflicts(config: Config) -> Iterator[tuple[str, str]]:
    if config.study.lower() == "published":
        yield "study", "the name 'published' is kept for results/published"
    if config.wordnet_dir and not (config.wordnet_dir / "data.noun").is_file():
        yield "wordnet_dir", f"{config.wordnet_dir} has no data.noun"
    for name, task in config.task_settings.items():
        at = f"task_settings.{name}"
        if task.main_attack not in task.attacks:
            yield f"{at}.main_attack", f"{task.main_attack!r} is not among {task.attacks}"
        elif task.main_budget not in (budgets := task.attack_settings[task.main_attack]["budgets"]):
            yield f"{at}.main_budget", f"{task.main_budget} is not among the budgets {budgets}"
        if config.score_on == "dev" and not task.splits.dev_limit:
            yield "score_on", f"is dev, but {at}.splits.dev_limit is 0"
        if task.dataset.source != "hub":
            continue
        if config.data_dir:
            for split in ("train", "test"):
                if not (file := config.data_dir / task.dataset.name / f"{split}.parquet").is_file():
                    yield "data_dir", f"the task {name} needs {file}, which does not exist"
        elif not task.dataset.repository:
            yield f"{at}.dataset.repository", "is needed unless data_dir is set"


def _validate(model: type[Model], raw: Any, at: tuple[str, ...]) -> Model:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key is both unknown and missing: the first says more.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(str(part) for part in (*at, *first["loc"]))
        if first["type"] == "extra_forbidden":
            fault = "unknown key" + _suggestion(str(first["loc"][-1]), model)
        elif first["type"] == "missing":
            fault = "is missing"
        else:
            fault = f"{first['msg'].removeprefix('Value error, ')}, but got {first['input']!r}"
        raise ResidueError(f"config key {key}: {fault}") from None


def _suggestion(key: str, model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    groups = [schema, *schema.get("$defs", {}).values()]
    known = {name for group in groups for name in group.get("properties", {})} - {key}
    close = difflib.get_close_matches(key, sorted(known), n=1, cutoff=0.75)
    return f" (did you mean {close[0]}?)" if close else ""


def is_folder(model: str) -> bool:
    """Whether a model is given as a folder, and not by its name on the hub."""
    return Path(model).is_dir() or model.startswith(("/", ".", "~"))
