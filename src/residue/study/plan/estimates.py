"""The jobs whose results a table or a figure can show.

Each function gives those that the config has, which may be none.
"""

from collections.abc import Collection, Iterable
from typing import Any

from residue.study.config import (
    CONVERGED,
    HARMLESS,
    PAPERS_DETECTOR,
    WORD_COUNTS,
    is_adaptive,
    is_avoiding,
    is_matched,
)
from residue.study.plan import attacks, detection, resources, rules
from residue.study.plan.graph import Inputs, Job, Rule, Run
from residue.study.plan.selection import (
    compared_budgets,
    detectors_for,
    discrete_task,
    evaded_detectors,
)
from residue.study.plan.victims import EMBEDDED, clean_dump, clean_shards, engine, origin_of, victim

Names = Collection[str] | None  # Of detectors. None is all.


def performance(run: Run) -> list[Job]:
    inputs = {"clean": clean_dump(run, run.config.score_on)}
    return [_job(run, rules.EVALUATE_VICTIM, inputs, {"top5": bool(run.task.vgg)})]


def impacts(run: Run, names: Iterable[str]) -> list[Job]:
    """What each attack does to the victim."""
    jobs = []
    for attack in _among(run, names):
        if is_adaptive(attack) or is_matched(attack):
            continue
        inputs: dict[str, Any] = {**attacks.scored_pairs(run, attack)}
        settings: dict[str, Any] = {
            "budgets": list(run.task.attack(attack).all_budgets),
            "variant": attacks.variant_note(run, attack),
        }
        if is_avoiding(attack):
            inputs["avoided"] = attacks.avoided(run, attack)
            settings |= {"avoided": _papers_detector(run), "name": PAPERS_DETECTOR}
        jobs.append(_job(run, rules.EVALUATE_ATTACK, inputs, settings, attack=attack))
    return jobs


def detections(run: Run, names: Iterable[str], detectors: Names = None) -> list[Job]:
    """How well each detector does on each plain attack."""
    return [
        detection.fit_detector(run, attack, detector)
        for attack in _among(run, names)
        if attack in run.task.plain_attacks
        for detector in _chosen(detectors_for(run.config, run.task, attack), detectors)
    ]


def evasions(run: Run, names: Iterable[str], detectors: Names = None) -> list[Job]:
    """How often each adaptive attack gets past each detector."""
    return [
        _job(
            run,
            rules.EVALUATE_EVASIONS,
            {"evasions": detection.evade_detector(run, attack, detector)["evasions"]},
            {"budget": run.task.attack(attack).all_budgets[-1]},
            attack=attack,
            detector=detector,
        )
        for attack in filter(is_adaptive, _among(run, names))
        for detector in _chosen(evaded_detectors(run.config, run.task, attack), detectors)
    ]


def harmless(run: Run, detectors: Names = None) -> list[Job]:
    """How many harmless swaps each detector of the main attack flags."""
    task, jobs = run.task, list[Job]()
    if HARMLESS not in task.attacks or task.main_attack == HARMLESS:
        return jobs
    for name in _chosen(detectors_for(run.config, task, task.main_attack), detectors):
        inputs: Inputs = {
            **attacks.scored_pairs(run, HARMLESS),
            **detection.measures(run, HARMLESS, name),
            "fitted": detection.defence(run, task.main_attack, name),
        }
        settings = {"detector": run.config.detector_spec(name), "cell": attacks.main_cell(run)}
        swaps = {"swaps": task.headline_budget(HARMLESS)}
        jobs.append(_job(run, rules.FLAG_HARMLESS, inputs, settings | swaps, detector=name))
    return jobs


def costs(run: Run) -> list[Job]:
    task = run.task
    names = detectors_for(run.config, task, task.main_attack)
    timed = task.time_detectors and task.victim
    return [detection.time_detector(run, name) for name in names if timed]


def transfer(run: Run) -> list[Job]:
    task, inputs = run.task, dict[str, Any]()
    if not task.transfer:
        return []
    origins = {attack: origin_of(run, attack) for attack in task.plain_attacks}
    for attack, origin in origins.items():
        inputs |= attacks.scored_pairs(run, attack, f"scored_{attack}")
        inputs[f"fits_{attack}"] = detection.fit_detector(run, attack, PAPERS_DETECTOR)["fits"]
        inputs[f"texts_{attack}"] = [one["examples"] for one in clean_shards(run, "train", origin)]
    settings = {
        "budgets": {attack: list(task.attack(attack).all_budgets) for attack in origins},
        "variants": {attack: attacks.variant_note(run, attack) for attack in origins},
        "origins": origins,
        "name": PAPERS_DETECTOR,
        "detector": _papers_detector(run),
        "refits": run.config.refits,
    }
    return [_job(run, rules.EVALUATE_TRANSFER, inputs, settings)]


def sizes(run: Run) -> list[Job]:
    """Of a text task's main attack and its continuous ones."""
    task = run.task
    if not task.victim:
        return []
    budgets = {task.main_attack: [task.main_budget]}
    budgets |= {attack: compared_budgets(task, attack) for attack in continuous(run)}
    inputs: dict[str, Any] = {"clean_train": clean_dump(run, "train"), "victim": victim(run)}
    for attack in budgets:
        inputs |= attacks.scored_pairs(run, attack, f"scored_{attack}")
    variants = {attack: attacks.variant_note(run, attack) for attack in budgets}
    settings = {"budgets": budgets, "variants": variants, "victim": EMBEDDED}
    return [_job(run, rules.EVALUATE_SIZES, inputs, settings)]


def residue_plot(run: Run) -> list[Job]:
    if not run.task.victim:
        return []
    scored = attacks.scored_pairs(run, run.task.main_attack)
    inputs = {**scored, "clean_train": clean_dump(run, "train")}
    return [_job(run, rules.TRACE_RESIDUE, inputs, {"cell": attacks.main_cell(run)})]


def windows(run: Run) -> list[Job]:
    if not run.task.victim:
        return []
    head = run.job(rules.DUMP_HEAD, {"victim": victim(run)}, {})["head"]
    settings = {
        "cell": attacks.main_cell(run),
        "detector": _papers_detector(run),
        "window": run.config.window.model_dump(),
        "refits": run.config.refits,
    }
    inputs: Inputs = {**attacks.trial(run, run.task.main_attack), "head": head}
    return [_job(run, rules.SWEEP_WINDOWS, inputs, settings)]


def subspaces(run: Run) -> list[Job]:
    if not run.task.victim:
        return []
    settings = {"cell": attacks.main_cell(run), "size": run.config.window.size}
    inputs = attacks.trial(run, run.task.main_attack)
    return [_job(run, rules.COMPARE_SUBSPACES, inputs, settings | {"refits": run.config.refits})]


def learning_curves(run: Run) -> list[Job]:
    """Of the two probes and of word counts, on the main attack."""
    task, jobs = run.task, list[Job]()
    names = detectors_for(run.config, task, task.main_attack) if task.victim else []
    for name in _chosen(names, [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS]):
        settings = {"cell": attacks.main_cell(run), "refits": run.config.refits}
        settings["detector"] = run.config.detector_spec(name)
        inputs = attacks.trial(run, task.main_attack)
        jobs.append(_job(run, rules.TRACE_LEARNING, inputs, settings, detector=name))
    return jobs


def matched(run: Run) -> list[Job]:
    """The residue detector on PGD, at the fooling rates of a discrete attack if there is one."""
    settings = {"name": PAPERS_DETECTOR, "detector": _papers_detector(run)}
    return [
        _job(
            run,
            rules.EVALUATE_MATCHED,
            {**attacks.trial(run, attack), "learned": attacks.tools(run, attack)[0]["learned"]},
            settings | {"refits": run.config.refits},
            attack=attack,
        )
        for attack in filter(is_matched, run.task.attacks)
        if discrete_task(run.config, run.name)
    ]


def validity(run: Run) -> list[Job]:
    """Of each plain attack that edits texts."""
    task, config = run.task, run.config
    names = [name for name in task.plain_attacks if task.attack(name).source != "perturbation"]
    if not names:
        return []
    inputs: dict[str, Any] = {"victim": victim(run), "nltk_data": resources.nltk_data(config)}
    for role in ("encoder", "language_model"):
        inputs[role] = resources.model(config, getattr(config.validity, role))
    for attack in names:
        inputs |= attacks.scored_pairs(run, attack, f"scored_{attack}")
    settings = {
        "budgets": {attack: task.headline_budget(attack) for attack in names},
        "variants": {attack: attacks.variant_note(run, attack) for attack in names},
        "pairs": config.validity.pairs,
        "victim": engine(run),
        "precision": "float32",
    }
    return [_job(run, rules.EVALUATE_VALIDITY, inputs, settings)]


def everything(run: Run) -> list[Job]:
    """In the order of `metrics.csv`."""
    jobs = performance(run)
    for attack in run.task.attacks:
        jobs += impacts(run, [attack]) + detections(run, [attack]) + evasions(run, [attack])
    analyses = transfer(run) + sizes(run) + residue_plot(run) + windows(run)
    analyses += subspaces(run) + learning_curves(run) + matched(run)
    analyses += validity(run) if run.task.measure_validity else []
    return jobs + analyses + harmless(run) + costs(run)


def continuous(run: Run) -> list[str]:
    return [attack for attack in run.task.plain_attacks if run.task.attack(attack).continuous]


def _job(run: Run, rule: Rule, inputs: Inputs, settings: dict[str, Any], **own: str) -> Job:
    return run.job(rule, inputs, {**settings, "resamples": run.config.resamples}, **own)


def _among(run: Run, names: Iterable[str]) -> list[str]:
    wanted = set(names)
    return [attack for attack in run.task.attacks if attack in wanted]


def _chosen(names: list[str], wanted: Names) -> list[str]:
    return [name for name in names if wanted is None or name in wanted]


def _papers_detector(run: Run) -> dict[str, Any]:
    return run.config.detector_spec(PAPERS_DETECTOR)
