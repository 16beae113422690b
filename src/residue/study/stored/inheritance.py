"""A part's provenance also covers all that it took from `start_from`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from residue.study.lineage.conflicts import makes_rows
from residue.study.lineage.provenance import with_jobs, with_results
from residue.study.stored.source import Source, names_in

MAKING_VICTIMS = ("train_victim", "train_vgg", "cut_victim", "adopt_victim")
ATTACKING = ("attack_texts", "perturb_inputs", "run_recipe", "learn_attack")
MEASURING = ("measure_clean", "measure_attacked")

Job = dict[str, Any]


def with_inherited(part: dict[str, Any], taken: list[str]) -> dict[str, Any]:
    """With the stored results that are `taken`, and every stored job that the part rests on."""
    if not (folder := part["config"].get("start_from")):
        return part
    if not (stored := (source := Source(Path(folder), part["config"])).about):
        return part
    is_behind, reused = _behind(taken, source), _reused(part["jobs"], source)
    jobs = [job for job in stored["jobs"] if is_behind(job) or _product(job) in reused]
    return with_jobs(with_results(part, stored, taken) if taken else part, stored, jobs)


def _behind(results: list[str], source: Source) -> Callable[[Job], bool]:
    """Whether a stored job served any of these results."""
    names = list(map(names_in, results))
    served = {None, *source.mixed, *(name for own in names for name in own)}
    cells = {own[-2:] for own in names if "detection" in own[:-1]}

    def is_behind(job: Job) -> bool:
        if job["stage"] in ("fit_detector", "score_detector"):
            return (job["attack"], job["detector"]) in cells
        if makes_rows(job):
            return any(job["output"].endswith(f"/{file}") for file in results)
        return bool(results) and {job.get("attack"), job.get("detector")} <= served

    return is_behind


def _product(job: Job) -> tuple[str, ...]:
    """What a job makes a share of, if that is a thing which a study stores."""
    if job["stage"] in (*MAKING_VICTIMS, "take_victim"):
        return ("victim",)
    if job["stage"] in MEASURING:
        return "measures", job["detector"], job.get("attack", "")
    return ("attack", job["attack"]) if job["stage"] in ATTACKING else ()


def _reused(jobs: list[Job], source: Source) -> set[tuple[str, ...]]:
    """The products of these jobs that come from the source, wholly or in part."""
    has: dict[str, Callable[..., Any]] = {
        "victim": source.victim.exists,
        "attack": source.attacks,
        "measures": source.measures,
    }
    return {one for one in set(map(_product, jobs)) if one and has[one[0]](*one[1:])}
