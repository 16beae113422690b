"""The analyses of the main attack in the principal components of the sentence embedding."""

from residue.study.config import selection
from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.needs import attack, train
from residue.study.needs.job import Files, Job, Settings


def main_fitting_pairs(job: Job) -> Files:
    return attack.fitting_pairs(job.main)


def main_scored_pairs(job: Job) -> Files:
    return attack.scored_pairs(job.main)


def main_cell(job: Job) -> Settings:
    cell = {"attack": job.task.main_attack, "budget": job.task.main_budget}
    return {"cell": cell, "resamples": job.config.resamples}


def refitting(job: Job) -> Settings:
    return main_cell(job) | {"refits": job.config.refits}


def windows(job: Job) -> Settings:
    probe = job.config.detector_spec(PAPERS_DETECTOR)
    return refitting(job) | {"detector": probe, "window": job.config.window.model_dump()}


def subspaces(job: Job) -> Settings:
    return refitting(job) | {"size": job.config.window.size}


def sized_pairs(job: Job) -> Files:
    return attack.scored_pairs_of(job, list(_sized(job)))


def sizes(job: Job) -> Settings:
    return {
        "budgets": _sized(job),
        "variants": attack.variant_notes(job, list(_sized(job))),
        "victim": train.EMBEDDED,
        "resamples": job.config.resamples,
    }


def _sized(job: Job) -> dict[str, list[float | None]]:
    """The main attack and the continuous ones, with their budgets."""
    task = job.task
    others = {name: selection.compared_budgets(task, name) for name in selection.continuous(task)}
    return {task.main_attack: [task.main_budget], **others}
