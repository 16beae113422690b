"""How a study's results came about: the config, the code, the machines, the data and the times."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

TIMING_COLUMNS = [
    *("task", "seed", "stage", "attack", "detector", "split", "shard", "member"),
    *("inputs", "precision", "threads", "seconds", "peak_memory_mb"),
    *("ms_a_text", "relative_cost", "search"),
]


def describe_part(
    config: dict[str, Any], description: dict[str, Any], records: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """One task and seed. Its jobs may have run on several machines: each names its environment."""
    environments: list[dict[str, Any]] = []
    jobs = []
    for record in records:
        environment = {"software": record["software"], "hardware": record["hardware"]}
        if environment not in environments:
            environments.append(environment)
        jobs.append({**record["job"], "environment": environments.index(environment)})
    return {
        "task": config["tasks"][0],
        "seed": config["seeds"][0],
        "config": config,
        **{key: description.get(key) for key in ("data", "model")},
        "environments": environments,
        "jobs": jobs,
    }


def describe_study(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first part of each task speaks for it, except of attacks that only later ones ran."""
    configs = [part["config"] for part in parts]
    config = dict(configs[0])
    for key in ("tasks", "seeds", "detectors"):
        config[key] = list(dict.fromkeys(item for one in configs for item in one[key]))
    for key in ("task_settings", "detector_settings"):
        config[key] = _first_of_each(one[key] for one in configs)
    for name, first in config["task_settings"].items():
        tasks = [one["task_settings"][name] for one in configs if name in one["task_settings"]]
        merged: dict[str, Any] = {
            key: _first_of_each(task[key] for task in tasks)
            for key in ("attack_settings", "attack_samples")
        }
        merged["attacks"] = list(dict.fromkeys(one for task in tasks for one in task["attacks"]))
        config["task_settings"][name] = first | merged
    return {"config": config, "parts": [_summary(part) for part in parts]}


def _first_of_each(groups: Iterable[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for group in groups:
        merged |= {name: group[name] for name in group if name not in merged}
    return merged


def first_conflict(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """The first key in which two parts differ, if that keeps them from standing in one study.

    Parts may run different attacks and detectors, but those that both run must be the same.
    """
    first, second = _defining(one), _defining(other)
    return next((key for key in first if key in second and first[key] != second[key]), None)


def _defining(part: dict[str, Any]) -> dict[str, Any]:
    config, at = part["config"], f"task_settings.{part['task']}"
    task = config["task_settings"][part["task"]]
    return {
        **{key: config[key] for key in ("score_on", "window")},
        **{f"detector_settings.{name}": own for name, own in config["detector_settings"].items()},
        **{f"validity.{key}": value for key, value in config.get("validity", {}).items()},
        **{
            f"{at}.attack_settings.{name}.{key}": value
            for name, own in task["attack_settings"].items()
            for key, value in own.items()
        },
        **{f"{at}.{key}": task[key] for key in ("splits", "vgg", "main_attack", "main_budget")},
        **{
            f"{at}.{group}.{key}": value
            for group in ("victim", "training", "mix", "adaptive")
            for key, value in (task.get(group) or {}).items()
            if key != "detectors"
        },
        f"search on {part['task']}": config.get("search", "exact"),
        f"{at}.search_exactly": task.get("search_exactly", []),
        f"{at}.sample": {**task["sample"], "shards": None},
        **{
            f"{at}.attack_samples.{name}": {
                **task["attack_samples"].get(name, task["sample"]),
                "shards": None,
            }
            for name in task["attacks"]
        },
        f"revision of {part['task']}'s model": part["model"].get("revision"),
        f"{at}.dataset": (part["data"]["sha256"], task["dataset"]["grades"]),
    }


def _summary(part: dict[str, Any]) -> dict[str, Any]:
    seconds: Counter[str] = Counter()
    for job in part["jobs"]:
        seconds[job["stage"]] += job["seconds"]
    return {
        **{key: part[key] for key in ("task", "seed", "data", "model", "environments")},
        "score_on": part["config"]["score_on"],
        "seconds": {stage: round(total, 1) for stage, total in seconds.items()},
    }


def tabulate_timings(parts: Sequence[dict[str, Any]]) -> pd.DataFrame:
    jobs = [job for part in parts for job in part["jobs"]]
    # The seeds of a task share the jobs that prepare its inputs.
    timings = pd.DataFrame(jobs, columns=TIMING_COLUMNS).drop_duplicates()
    return timings.astype({"inputs": "Int64"})


def without_paths(content: Any) -> Any:
    """For publishing: of a path that leaves the working folder, only its last part is kept."""
    if isinstance(content, dict):
        return {key: without_paths(value) for key, value in content.items()}
    if isinstance(content, list):
        return [without_paths(value) for value in content]
    if isinstance(content, str) and content.startswith(("/", "../", "~")):
        return f".../{PurePath(content).name}"
    return content
