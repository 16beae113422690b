"""Whether a part may join a published study. Each part is given by its provenance."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from residue.core.errors import ResidueError
from residue.study.lineage.provenance import PROVENANCE, without_paths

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
    return next(iter(differing_keys(one, other)), None)


def differing_keys(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """Those that keep two parts from standing in one study.

    Parts may run different attacks and detectors, but those that both run must be the same.
    """
    first, second = _defining(one), _defining(other)
    return [key for key in first if key in second and first[key] != second[key]]


def _defining(part: dict[str, Any]) -> dict[str, Any]:
    """A key that an earlier release lacked is left out, or has the value that it then stood for."""
    config, name = part["config"], part["task"]
    task, at = config["task_settings"][name], f"task_settings.{name}"
    groups = {
        key: task.get(key) or {} for key in ("splits", "training", "mix", "adaptive", "sample")
    }
    groups["splits"] = {"test_start": 0, **groups["splits"]}
    victim = task["victim"] or {}
    revision = config["model_revisions"].get(victim.get("model"), "main")
    groups["victim"] = {"rank": None, **victim, "revision": revision}
    for attack, own in task["attack_settings"].items():
        is_universal = own.get("kind", attack) == "universal_concatenation"
        groups[f"attack_settings.{attack}"] = {"after": "text", **own} if is_universal else own
    for attack in task["attacks"]:
        sample = task["attack_samples"].get(attack, task["sample"])
        groups[f"attack_samples.{attack}"] = {split: sample[split] for split in ("train", "test")}
    exact = task.get("search_exactly", [])
    found = {
        **{
            key: config[key]
            for key in ("score_on", "window", "resamples", "refits")
            if key in config
        },
        **{f"detector_settings.{one}": own for one, own in config["detector_settings"].items()},
        **{f"validity.{key}": value for key, value in config.get("validity", {}).items()},
        **{
            f"{at}.{group}.{key}": value
            for group, own in groups.items()
            for key, value in own.items()
            if key not in ("detectors", "block", "shards")
        },
        **{
            f"{at}.{key}": task[key]
            for key in ("vgg", "main_attack", "main_budget", "matching_inputs")
            if key in task
        },
        **{
            f"{at}.attack_settings.{one}.search": "exact"
            if one in exact
            else config.get("search", "exact")
            for one in task["attack_settings"]
        },
        f"{at}.dataset.grades": task["dataset"]["grades"],
        **config.get("own_code", {}),
    }
    if model := part.get("model"):
        found[f"revision of {name}'s model"] = model.get("revision")
    if data := part.get("data"):
        found[f"{at}.dataset"] = data["sha256"]
    return found | _code(part)


def _code(part: dict[str, Any]) -> dict[str, set[str | None]]:
    """The hashes behind each kind of row. A detector must be the same on all tasks."""
    hashes = defaultdict(set)
    for job in part.get("jobs", []):
        hashes[f"version of the code of {_name(job)} on {part['task']}"].add(job.get("code"))
        if job["stage"] in ("fit_detector", "score_detector"):
            hashes[f"version of the code of {job['stage']} {job['detector']}"].add(job.get("code"))
    return hashes


def makes_rows(job: dict[str, Any]) -> bool:
    return job["stage"].startswith(MAKING_ROWS)


def _name(job: dict[str, Any]) -> str:
    return " ".join(filter(None, map(job.get, ("stage", "attack", "detector"))))


def _rows(part: dict[str, Any]) -> set[str]:
    """Names for all that a part has rows of."""
    task = part["config"]["task_settings"][part["task"]]
    names = {_name(job) for job in part["jobs"] if makes_rows(job)}
    for attack in task["attacks"]:
        budgets = task["attack_settings"].get(attack, {}).get("budgets", [])
        names |= {f"{attack} at the budget {budget:g}" for budget in budgets}
        costly = task["costly_budgets"].get(attack, [])
        names |= {f"costly detectors on {attack} at the budget {budget:g}" for budget in costly}
    return names
