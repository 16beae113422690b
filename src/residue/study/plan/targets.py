"""A study's whole plan: what users can ask for by name, and every job behind that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from residue.core.names import short_name
from residue.study.config import Config
from residue.study.plan import attacks, estimates, rules, views
from residue.study.plan.graph import File, Inputs, Job, Rule, Run, behind, results_folder
from residue.study.plan.selection import idle_detectors
from residue.study.plan.victims import prepare
from residue.study.report.figures import FIGURES
from residue.study.report.tables import TABLES

# The rules whose estimates belong to an attack at a budget. `metrics.csv` keeps those together.
_BY_CELL = (
    rules.EVALUATE_VICTIM,
    rules.EVALUATE_ATTACK,
    rules.FIT_DETECTOR,
    rules.EVALUATE_EVASIONS,
)


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    targets: Mapping[str, Job]  # By the names that users give.

    def needed(self, *targets: str) -> list[Job]:
        return list(behind(File("", self.targets[name]) for name in targets))

    @cached_property
    def jobs(self) -> dict[Rule, list[Job]]:
        jobs: dict[Rule, list[Job]] = {}
        for job in reversed(self.needed(*self.targets)):
            jobs.setdefault(job.rule, []).append(job)
        return jobs

    @property
    def views(self) -> dict[str, Job]:
        return {name: self.targets[name] for name in (*views.TABLES, *views.FIGURES)}

    def describe(self) -> str:
        config, lines = self.config, []
        for task in config.task_settings.values():
            model = short_name(task.victim.model) if task.victim else "VGG-16"
            lines.append(f"  {task.title}: {model}, against {', '.join(task.attacks)}")
        seeds = f"{len(config.seeds)} seed{'s' * (len(config.seeds) > 1)}"
        idle = idle_detectors(config)
        running = ", ".join(name for name in config.detectors if name not in idle)
        lines.append(f"  Detectors: {running}")
        if idle:
            lines.append(f"  Kept for tasks that are not in this run: {', '.join(idle)}")
        title = f"The study {config.study}, with {seeds}, scored on {config.score_on} data:"
        return "\n".join([title, *lines])

    @property
    def default_targets(self) -> list[str]:
        """The report and every view, but `validity`, with its downloads, only if a task asks."""
        is_asked = any(task.measure_validity for task in self.config.task_settings.values())
        return [*(name for name in self.views if is_asked or name != "validity"), "report"]

    @property
    def default(self) -> list[File]:
        jobs = (self.targets[name] for name in self.default_targets)
        return [job[name] for job in jobs for name in job.rule.outputs]


def make_plan(config: Config) -> Plan:
    folder = results_folder(config)
    runs = [Run(config, task, seed) for task in config.tasks for seed in config.seeds]
    targets = {
        name: _view(rule, name, shows, runs)
        for rule, known in ((rules.DRAW_TABLE, views.TABLES), (rules.DRAW_FIGURE, views.FIGURES))
        for name, shows in known.items()
    }

    parts = list(map(_gather_part, runs))
    files = {"parts": [part[name] for part in parts for name in part.rule.outputs]}
    places = {"parts": [part["provenance"].path.rpartition("/")[0] for part in parts]}
    summary = Job(rules.ASSEMBLE, folder, {}, files, places)
    firsts = [run for run in runs if run.seed == config.seeds[0]]
    shown = {
        "summary": [summary[name] for name in summary.rule.outputs],
        "previews": [attacks.preview_images(run)["previews"] for run in firsts if run.task.vgg],
        "examples": [file for run in firsts for file in _examples(run)],
    }
    published = {"published": f"results/published/{config.study}"}
    targets["report"] = Job(rules.REPORT, folder, {}, shown)
    # Of all the datasets, only WordNet's terms let anyone show its texts.
    free = [run for run in firsts if run.task.dataset.source == "wordnet"]
    examples = {"examples": [file for run in free for file in _examples(run)]}
    targets["publish"] = Job(rules.PUBLISH, folder, {}, files | examples, places | published)
    redrawing = {"parts": [], **published}
    targets["redraw_published"] = Job(rules.REDRAW_PUBLISHED, folder, {}, {}, redrawing)
    return Plan(config, targets)


def _view(rule: Rule, name: str, shows: views.Shows, runs: Sequence[Run]) -> Job:
    files, parts = list[File](), []
    for run in runs:
        jobs = list({repr(job): job for job in shows(run)}.values())
        is_shown = bool(jobs) or name in views.OF_EVERY_TASK
        own, part = _part(run, jobs) if is_shown else ([], {"config": _part_config(run)})
        files += own
        parts.append(part)
    folder = results_folder(runs[0].config)
    caption = (TABLES[name] if name in TABLES else FIGURES[name]).caption
    return Job(rule, folder, {"name": name}, {"shown": files}, {"parts": parts, "caption": caption})


def _gather_part(run: Run) -> Job:
    files, part = _part(run, estimates.everything(run))
    return run.job(rules.GATHER_PART, {"shown": files}, {"part": part})


def _part(run: Run, jobs: Sequence[Job]) -> tuple[list[File], dict[str, Any]]:
    """The files of these jobs, and the `jobs.parts.PartFiles` that says which is which."""
    files = {
        "cells": [job["estimates"] for job in jobs if job.rule in _BY_CELL],
        "analyses": [
            job["estimates"]
            for job in jobs
            if "estimates" in job.rule.outputs and job.rule not in _BY_CELL
        ],
        "curves": [job["curves"] for job in jobs if "curves" in job.rule.outputs],
        "records": [job["record"] for job in jobs if "record" in job.rule.outputs],
    }
    prepared = prepare(run)
    part: dict[str, Any] = {role: [file.path for file in own] for role, own in files.items()}
    part |= {name: prepared[name].path for name in prepared.rule.outputs}
    every = [prepared["inputs"], prepared["description"]]
    every += [file for own in files.values() for file in own]
    # Those of earlier jobs too, which say how the attacks searched.
    part["records"] = sorted(job.fill(job.record) for job in behind(every) if job.record)
    return every, {**part, "config": _part_config(run)}


@cache
def _part_config(run: Run) -> dict[str, Any]:
    """The resolved config, cut down to one task and seed, and to the samples that it attacks."""
    task, jobs = run.task, behind(File("", job) for job in estimates.everything(run))
    attacked = {job.wildcards.get("attack") for job in jobs}
    samples = {name: task.sample_of(name) for name in task.attack_samples if name in attacked}
    own = {run.name: task.model_copy(update={"attack_samples": samples})}
    config = run.config.model_copy(
        update={"tasks": [run.name], "seeds": [run.seed], "task_settings": own}
    )
    # These change no result, and an account's name is not for publishing.
    return config.model_dump(mode="json", exclude={"cluster", "checkpoint_minutes"})


def _examples(run: Run) -> list[File]:
    main = run.task.main_attack
    if run.task.attack(main).source == "perturbation":
        return []
    inputs: Inputs = {**attacks.scored_pairs(run, main), "description": prepare(run)["description"]}
    return [run.job(rules.PICK_EXAMPLES, inputs, {"cell": attacks.main_cell(run)})["examples"]]
