"""Check a config before any job starts. Each fault is one line that names its key."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from residue.attacks.registry import ATTACKS
from residue.core.errors import ResidueError
from residue.core.names import canonical_path, is_folder
from residue.core.registry import Registry, is_own
from residue.detectors.base import LACKING
from residue.detectors.registry import DETECTORS
from residue.study.config.keys import (
    HARMLESS,
    IMAGENET,
    MIXED,
    PAPERS_DETECTOR,
    PIECES,
    Config,
    Task,
    is_adaptive,
    is_avoiding,
    is_matched,
    plain_name,
)
from residue.study.config.selection import (
    detectors_for,
    evaded_detectors,
    fits_on_mix,
    idle_detectors,
)

Model = TypeVar("Model", bound=BaseModel)
Faults = Iterator[tuple[str, str]]  # A key, and what is wrong with it.


def load_config(raw: Mapping[str, Any]) -> Config:
    """The config with every default filled in, and with only the tasks that run."""
    config = _validate(Config, _with_nulls(raw), ())
    if config.start_from and PAPERS_DETECTOR not in config.detectors:  # Its rows are stored.
        config = config.model_copy(update={"detectors": [PAPERS_DETECTOR, *config.detectors]})
    for name in config.tasks:
        if name not in config.task_settings:
            known = ", ".join(config.task_settings)
            raise _fault("tasks", f"unknown task {name!r}: choose from {known}")
        _check_detector_lists(name, config)
    tasks = {name: _resolve_task(name, task) for name, task in config.task_settings.items()}
    config = config.model_copy(
        update={
            "detector_settings": _resolve_detectors(config),
            "task_settings": {name: tasks[name] for name in config.tasks},
        }
    )
    config = _place_detectors(config, [tasks[name] for name in tasks if name not in config.tasks])
    for key, fault in _study_faults(config):
        raise _fault(key, fault)
    return config


def _check_detector_lists(name: str, config: Config) -> None:
    """A task's list may name a detector that has settings, and that this study does not run."""
    task, known = config.task_settings[name], {*DETECTORS.entries, *config.detector_settings}
    lists = {f"attack_detectors.{attack}": own for attack, own in task.attack_detectors.items()}
    lists |= {
        "detectors": task.detectors or [],
        "adaptive.detectors": task.adaptive.detectors or [],
    }
    for key, names in lists.items():
        for one in names:
            if one.removesuffix(MIXED) not in known:
                raise _fault(f"task_settings.{name}.{key}", f"unknown detector {one!r}")


def _place_detectors(config: Config, other_tasks: list[Task]) -> Config:
    """A detector that would run nowhere joins every list, unless another task's list has it."""
    elsewhere = {
        name
        for task in other_tasks
        for attack in task.plain_attacks
        for name in task.attack_detectors.get(attack) or task.detectors or []
    }
    unplaced = [name for name in idle_detectors(config) if name not in elsewhere]

    def joined(names: list[str]) -> list[str]:
        return list(dict.fromkeys([*names, *unplaced]))

    for name, task in config.task_settings.items():
        lists = {attack: joined(own) for attack, own in task.attack_detectors.items()}
        own = {"attack_detectors": lists, "detectors": task.detectors and joined(task.detectors)}
        config.task_settings[name] = task.model_copy(update=own)
    if idle := [name for name in idle_detectors(config) if name in unplaced]:
        why = "it needs a task on texts, and an attack that is not in skip_costly"
        raise _fault("detectors", f"{idle[0]} would run on none of these tasks: {why}")
    return config


def _with_nulls(raw: Any) -> Any:
    """`--config` delivers a nested null as a word."""
    if isinstance(raw, Mapping):
        return {key: _with_nulls(value) for key, value in raw.items()}
    return None if raw == "null" else raw


def _resolve_detectors(config: Config) -> dict[str, dict[str, Any]]:
    given = {name: dict(settings) for name, settings in config.detector_settings.items()}
    kinds = {name: str(own.pop("kind")) for name, own in given.items() if "kind" in own}
    for name in given:
        if name.endswith(MIXED):
            fault = f"it takes those of {name.removesuffix(MIXED)}: set them there"
            raise _fault(f"detector_settings.{name}", fault)
    plain = list(dict.fromkeys(name.removesuffix(MIXED) for name in config.detectors))
    chosen = _resolve(DETECTORS, plain, given, (), kinds)
    return {name: ({"kind": kinds[name]} if name in kinds else {}) | chosen[name] for name in plain}


def _resolve_task(name: str, task: Task) -> Task:
    given = {attack: dict(settings) for attack, settings in task.attack_settings.items()}
    kinds = {attack: str(settings.pop("kind", attack)) for attack, settings in given.items()}
    keys = "attack_settings", "attack_samples", "attack_detectors", "costly_budgets"
    for key in (*keys, "skip_costly", "search_exactly"):
        for attack in getattr(task, key):
            place = f"task_settings.{name}.{key}.{attack}"
            may_differ = key == "attack_samples" and (is_avoiding(attack) or is_matched(attack))
            if attack != plain_name(attack) and not may_differ:
                raise _fault(place, f"it takes those of {plain_name(attack)}: set them there")
            if plain_name(attack) not in {*ATTACKS.entries, *given}:
                raise _fault(place, "unknown attack")
    for attack in task.mix.attacks or []:
        if attack not in {*ATTACKS.entries, *given}:
            raise _fault(f"task_settings.{name}.mix.attacks", f"unknown attack {attack!r}")
    names = [*task.plain_attacks, *task.mixed_attacks]
    chosen = _resolve(ATTACKS, names, given, ("task_settings", name), kinds)
    settings = {attack: {"kind": kinds.get(attack, attack), **chosen[attack]} for attack in chosen}
    if task.victim and task.victim.fine_tuned:  # It has no pretrained model to differ from.
        task = task.model_copy(update={"victim": task.victim.model_copy(update={"rank": None})})
    return task.model_copy(update={"attack_settings": settings, "title": task.title or name})


def _resolve(
    registry: Registry,
    chosen: list[str],
    given: Mapping[str, dict[str, Any]],
    at: tuple[str, ...],
    kinds: Mapping[str, str] = {},
) -> dict[str, dict[str, Any]]:
    """The full settings of the chosen attacks or detectors. The others' are only checked."""
    resolved = {}
    for name in [*chosen, *given]:
        place = (*at, f"{registry.kind}_settings", name)
        try:
            kind = registry[kinds.get(name, name)]
        except ResidueError as error:
            key = place if name in given else (*at, f"{registry.kind}s")
            raise _fault(".".join(key), str(error)) from None
        resolved[name] = _validate(kind, given.get(name, {}), place).model_dump(mode="json")
    return {name: resolved[name] for name in chosen}


def _study_faults(config: Config) -> Faults:
    if config.study.lower() == "published":
        yield "study", "the name 'published' is kept for results/published"
    if (folder := config.start_from) and not [
        *folder.glob("parts/*/seed-*"),
        *folder.glob("work/*"),
    ]:
        yield "start_from", f"{folder} is neither a published study nor a study's results"
    if config.data_dir and not config.data_dir.is_dir():
        yield "data_dir", f"{config.data_dir} is not a folder"
    if config.wordnet_dir and not (config.wordnet_dir / "data.noun").is_file():
        yield "wordnet_dir", f"{config.wordnet_dir} has no data.noun"
    if PAPERS_DETECTOR not in config.detectors:
        yield "detectors", f"must include {PAPERS_DETECTOR}, which the others are compared with"
    for name in config.detectors:
        needs = getattr(config.detector(name), "needs", None)
        if not isinstance(needs, tuple | list) or not set(needs) <= set(LACKING):
            known = ", ".join(map(repr, LACKING))
            yield "detectors", f"the class of {name} must set `needs` to a tuple of {known}"
        for key, model in getattr(config.detector(name), "models", {}).items():
            yield from _model_faults(f"detector_settings.{name}.{key}", model)
    for key in ("encoder", "language_model"):
        yield from _model_faults(f"validity.{key}", getattr(config.validity, key))
    for name, task in config.task_settings.items():
        at = f"task_settings.{name}"
        if config.score_on == "dev" and not task.splits.dev_limit:
            yield "score_on", f"is dev, but {at}.splits.dev_limit is 0"
        yield from _victim_faults(at, task)
        yield from _dataset_faults(f"{at}.dataset", task, config.data_dir)
        yield from _attack_faults(at, task)
        yield from _detector_faults(at, task, config)


def _victim_faults(at: str, task: Task) -> Faults:
    if (task.victim is None) == (task.vgg is None):
        yield f"{at}.victim", "a task needs either this, for texts, or vgg, for images"
    if task.victim:
        if task.victim.spare_tokens > task.victim.max_tokens // 2:
            yield f"{at}.victim.spare_tokens", "is more than half of max_tokens"
        if task.dataset.source == "digits":
            yield f"{at}.dataset.source", "digits are images, and this task's victim reads texts"
        yield from _model_faults(f"{at}.victim.model", task.victim.model)
    if task.vgg:
        if task.dataset.source not in ("hub", "digits") or task.dataset.grades:
            yield f"{at}.dataset", "images need classes, and must come from hub or digits"
        if (
            task.vgg.weights not in (None, IMAGENET)
            and not canonical_path(task.vgg.weights).is_file()
        ):
            yield f"{at}.vgg.weights", f"{task.vgg.weights} is neither {IMAGENET} nor a file"
        if task.vgg.weights == IMAGENET and task.vgg.width < 1:
            yield f"{at}.vgg.width", "must be 1 for ImageNet's weights"


def _model_faults(key: str, model: str) -> Faults:
    if is_folder(model) and not (canonical_path(model) / "config.json").is_file():
        yield key, f"{model} is not a model's folder: there is no config.json in it"


def _dataset_faults(at: str, task: Task, data_dir: Path | None) -> Faults:
    dataset = task.dataset
    if dataset.grades and dataset.classes:
        yield f"{at}.grades", "makes this a regression, so it cannot have classes too"
    if dataset.grades and dataset.grades[0] >= dataset.grades[1]:
        yield f"{at}.grades", "must be the lowest grade, then the highest"
    if dataset.source != "files" and dataset.test_share:
        yield f"{at}.test_share", "is read only with source: files"
    if dataset.source == "files" and not dataset.train:
        yield f"{at}.train", "must name your file"
    if dataset.source == "files" and bool(dataset.test) == bool(dataset.test_share):
        yield f"{at}.test", "must name your test file, or else test_share must split the one file"
    for split, file in (("train", dataset.train), ("test", dataset.test)):
        if dataset.source == "files":
            if file and not file.is_file():
                yield f"{at}.{split}", f"{file} is not a file"
        elif file:
            yield f"{at}.{split}", "is read only with source: files"
        elif data_dir and dataset.source not in ("wordnet", "digits"):
            if not (file := data_dir / dataset.name / f"{split}.parquet").is_file():
                yield "data_dir", f"{at} needs {file}, which does not exist"
        elif dataset.source == "hub" and not dataset.repository:
            yield f"{at}.repository", "is needed unless data_dir is set"
        elif dataset.source == "nict_jle" and not dataset.url:
            yield f"{at}.url", "is needed unless data_dir is set"


def _attack_faults(at: str, task: Task) -> Faults:
    if task.main_attack not in task.plain_attacks:
        yield f"{at}.main_attack", f"{task.main_attack!r} is not among {task.plain_attacks}"
    if task.main_budget not in (budgets := task.attack(task.main_attack).all_budgets):
        listed = ", ".join("null" if one is None else f"{one:g}" for one in budgets)
        yield f"{at}.main_budget", f"must be one of {task.main_attack}'s budgets: {listed}"
    for name in task.attacks:
        if (plain := plain_name(name)) not in task.plain_attacks:
            yield (
                f"{at}.attacks",
                f"{name} needs {plain or 'a plain attack'} too, to fit the detector on",
            )
        attack = task.attack(plain)
        has_budgets = attack.source == "engine" and None not in attack.all_budgets
        if is_avoiding(name) and not has_budgets:
            yield f"{at}.attacks", f"{plain} has no form that avoids a detector"
        if is_adaptive(name) and not (has_budgets and getattr(attack, "adapts", False)):
            yield f"{at}.attacks", f"{plain} has no form that adapts to a detector"
        if is_matched(name) and not attack.continuous:
            yield f"{at}.attacks", f"{plain} has no epsilon to search: only PGD has a matched form"
        if (is_adaptive(name) or is_matched(name)) and task.dataset.grades:
            yield f"{at}.attacks", f"{name} needs classes, and this task is a regression"
    if PIECES in task.attacks:
        yield from _ladder_faults(at, task)
    mixed = [name for name in task.mix.attacks or [] if name in task.mixed_attacks]
    for name in dict.fromkeys([*task.plain_attacks, *mixed]):
        attack = task.attack(name)
        if is_own(task.attack_spec(name)["entry"]) and attack.source != "engine":
            yield f"{at}.attack_settings.{name}.kind", "must derive from EngineAttack"
        if task.dataset.grades and attack.needs_classes:
            yield f"{at}.attacks", f"{name} needs classes, and this task is a regression"
        if attack.needs_images != bool(task.vgg):
            inputs = "images" if attack.needs_images else "texts"
            yield f"{at}.attacks", f"{name} needs {inputs}, which this task does not have"
        if attack.needs_levels and not (task.vgg and task.vgg.levels):
            yield f"{at}.attacks", f"{name} needs quantised images: set vgg.levels"
        if task.victim and attack.appended_words > task.victim.spare_tokens:
            fault = f"leaves a long text no room for the {attack.appended_words} words of {name}"
            yield f"{at}.victim.spare_tokens", fault
        if unknown := set(task.costly_budgets.get(name, [])) - set(attack.all_budgets):
            yield f"{at}.costly_budgets.{name}", f"{min(unknown):g} is not among its budgets"
    for name, own in task.attack_samples.items():
        if other := own.model_fields_set - {"train", "test", "block", "shards"}:
            yield f"{at}.attack_samples.{name}.{min(other)}", "can be set only for the whole task"


def _ladder_faults(at: str, task: Task) -> Faults:
    """The ladder's two attacks must differ in nothing but their algorithm."""
    main, own = (task.attack_settings[name] for name in (task.main_attack, PIECES))
    if main["kind"] != "saliency" or task.dataset.grades:
        yield f"{at}.attacks", f"{PIECES} needs classes, and saliency as the main attack"
    if task.main_budget not in own["budgets"]:
        yield f"{at}.attack_settings.{PIECES}.budgets", "must include main_budget"
    if own["synonyms"] != main["synonyms"]:
        yield f"{at}.attack_settings.{PIECES}.synonyms", "must be the main attack's"
    if task.sample_of(PIECES).test != task.sample_of(task.main_attack).test:
        yield f"{at}.attack_samples.{PIECES}.test", "must be the main attack's"


def _detector_faults(at: str, task: Task, config: Config) -> Faults:
    for attack in filter(is_adaptive, task.attacks):
        evaded = evaded_detectors(config, task, attack)
        if missing := [name for name in task.adaptive.detectors or [] if name not in evaded]:
            yield f"{at}.adaptive.detectors", f"{missing[0]} does not run on {plain_name(attack)}"
    own = [name for attack in task.plain_attacks for name in detectors_for(config, task, attack)]
    if task.victim and task.victim.fine_tuned:
        for name in own:
            if getattr(config.detector(name), "peers", 0):
                yield f"{at}.victim.fine_tuned", f"leaves no way to train the ensemble of {name}"
    if any(fits_on_mix(config, name) for name in own):
        for name in task.mixed_attacks:
            if task.attack(name).source not in ("engine", "textattack"):
                yield f"{at}.mix.attacks", f"must be attacks on the task's texts, unlike {name}"
        if task.mixed_attacks == [HARMLESS]:
            yield f"{at}.mix.attacks", f"needs an attack besides {HARMLESS}"


def _validate(model: type[Model], raw: Any, at: tuple[str, ...]) -> Model:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key is both unknown and missing: the first says more.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        if first["type"] == "extra_forbidden":
            fault = "unknown key" + _suggestion(str(first["loc"][-1]), model)
        elif first["type"] == "missing":
            fault = "is missing"
        else:
            fault = f"{first['msg'].removeprefix('Value error, ')}, but got {first['input']!r}"
        raise _fault(".".join(str(part) for part in (*at, *first["loc"])), fault) from None


def _suggestion(key: str, model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    groups = [schema, *schema.get("$defs", {}).values()]
    known = {name for group in groups for name in group.get("properties", {})} - {key}
    close = difflib.get_close_matches(key, sorted(known), n=1, cutoff=0.75)
    return f" (did you mean {close[0]}?)" if close else ""


def _fault(key: str, fault: str) -> ResidueError:
    return ResidueError(f"config key {key}: {fault}")
