"""Whether a part may join a published study. Each part is given by its provenance."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from residue.core.errors import ResidueError
from residue.study.provenance import PROVENANCE, without_paths

# How the names of the stages begin whose jobs make rows of results.
MAKING_ROWS = ("evaluate_", "fit_detector", "flag_", "time_", "trace_", "sweep_", "compare_")


def published_folder(study: Path) -> Path:
    return study.parent / "published" / study.name


def part_folder(study: Path, part: dict[str, Any]) -> Path:
    return study / f"parts/{part['task']}/seed-{part['seed']}"


def part_folders(study: Path) -> list[Path]:
    return sorted(file.parent for file in study.glob("parts/*/seed-*/provenance.json"))


def check_publishing(parts: Sequence[dict[str, Any]], published: Path) -> None:
    """Refuse to lose a published row, or to pool rows that were not made in the same way."""
    new = {part_folder(published, part): without_paths(part) for part in parts}
    old = {place: PROVENANCE.read(place / "provenance.json") for place in part_folders(published)}
    advice = "delete that part, or publish under another study's name"
    for place, part in new.items():
        if place in old and (lost := _rows(old[place]) - _rows(part)):
            named = ", ".join(sorted(lost)[:3]) + f" and {len(lost) - 3} more" * (len(lost) > 3)
            raise ResidueError(
                f"{place} has results that this run lacks ({named}): add them to the run, {advice}"
            )
        if place in old and (_scored(old[place]), _scored(part)) == ("test", "dev"):
            raise ResidueError(f"{place} was made with another score_on: {advice}")
        for other_place, other in (old | new).items():
            if other_place != place and (key := first_conflict(other, part)):
                if other_place in new:
                    raise ResidueError(
                        f"{part['task']}'s seed {part['seed']} and {other['task']}'s seed "
                        f"{other['seed']} differ in the {key}: run without --rerun-triggers mtime"
                    )
                raise ResidueError(f"{other_place} was made with another {key}: {advice}")


def _scored(part: dict[str, Any]) -> str:
    return part["config"]["score_on"]


def first_conflict(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """The first key in which two parts differ, if that keeps them from standing in one study.

    Parts may run different attacks and detectors, but those that both run must be the same.
    """
    first, second = _defining(one), _defining(other)
    return next((key for key in first if key in second and first[key] != second[key]), None)


def _defining(part: dict[str, Any]) -> dict[str, Any]:
    config, at = part["config"], f"task_settings.{part['task']}"
    task, data, model = config["task_settings"][part["task"]], part.get("data"), part.get("model")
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
        f"{at}.sample": {**task["sample"], "block": None, "shards": None},
        **{
            f"{at}.attack_samples.{name}": {
                **task["attack_samples"].get(name, task["sample"]),
                "block": None,
                "shards": None,
            }
            for name in task["attacks"]
        },
        f"{at}.dataset.grades": task["dataset"]["grades"],
        **({f"revision of {part['task']}'s model": model.get("revision")} if model else {}),
        **({f"{at}.dataset": data["sha256"]} if data else {}),
        **_code(part),
    }


def _code(part: dict[str, Any]) -> dict[str, set[str | None]]:
    """The hashes behind each kind of row. A detector must be the same on all tasks."""
    hashes = defaultdict(set)
    for job in part["jobs"]:
        hashes[f"version of the code of {_name(job)} on {part['task']}"].add(job.get("code"))
        if job["stage"] in ("fit_detector", "score_detector"):
            hashes[f"version of the code of {job['stage']} {job['detector']}"].add(job.get("code"))
    return hashes


def _name(job: dict[str, Any]) -> str:
    return " ".join(filter(None, map(job.get, ("stage", "attack", "detector"))))


def _rows(part: dict[str, Any]) -> set[str]:
    """Names for all that a part has rows of."""
    task = part["config"]["task_settings"][part["task"]]
    names = {_name(job) for job in part["jobs"] if job["stage"].startswith(MAKING_ROWS)}
    for attack in task["attacks"]:
        budgets = task["attack_settings"].get(attack, {}).get("budgets", [])
        names |= {f"{attack} at the budget {budget:g}" for budget in budgets}
        costly = task["costly_budgets"].get(attack, [])
        names |= {f"costly detectors on {attack} at the budget {budget:g}" for budget in costly}
    return names
