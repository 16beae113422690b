"""How a study's results came about: the config, the code, the machines, the data and the times."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from residue.core.storage import JsonFormat

PROVENANCE = JsonFormat("provenance", 1)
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


def with_jobs(
    part: dict[str, Any], stored: dict[str, Any], jobs: list[dict[str, Any]]
) -> dict[str, Any]:
    """A part that also lists these jobs of a stored one, each with its own environment."""
    environments = list(part.get("environments", []))
    environments += [one for one in stored["environments"] if one not in environments]
    places = list(map(environments.index, stored["environments"]))
    jobs = [{**job, "environment": places[job["environment"]]} for job in jobs]
    return part | {
        "environments": environments,
        "jobs": [*(job for job in jobs if job not in part["jobs"]), *part["jobs"]],
    }


def with_results(part: dict[str, Any], stored: dict[str, Any], taken: list[str]) -> dict[str, Any]:
    """A part that also has these results of a stored one."""
    config = _joined([part["config"], stored["config"]])
    with_rows = {*part["config"]["detectors"], *(PurePath(file).stem for file in taken)}
    config["detectors"] = [name for name in config["detectors"] if name in with_rows]
    results = [*taken, *part.get("results", [])]
    return part | {"config": config, "results": results}


def describe_study(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    config = _joined([part["config"] for part in parts])
    return {"config": config, "parts": [_summary(part) for part in parts]}


def _joined(configs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first config of each task speaks for it, except of attacks that only later ones have."""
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
    return config | {"own_code": _first_of_each(one.get("own_code", {}) for one in configs)}


def _first_of_each(groups: Iterable[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for group in groups:
        merged |= {name: group[name] for name in group if name not in merged}
    return merged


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
