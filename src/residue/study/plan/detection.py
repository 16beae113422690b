"""Jobs that measure inputs for detectors, fit them, and attack them."""

from functools import cache
from typing import Any

from residue.detectors.base import LearningDetector, MeasuredDetector
from residue.study.config import HARMLESS, MIXED, PAPERS_DETECTOR, plain_name
from residue.study.plan import attacks, resources, rules
from residue.study.plan.graph import File, Job, Run
from residue.study.plan.selection import (
    compared_budgets,
    detected_budgets,
    fits_on_mix,
    reads_tokens,
    runs_a_model,
)
from residue.study.plan.victims import clean_dump, clean_shards, engine, origin_of, prepare, victim


def instruments(run: Run, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the settings of any job in which a detector may run a model."""
    detector = run.config.detector(name)
    inputs: dict[str, Any] = {"victim": victim(run), "inputs": prepare(run)["inputs"]}
    inputs["wordnet"] = resources.wordnet(run.config)["wordnet"]
    if isinstance(detector, MeasuredDetector):
        inputs["peers"] = [victim(run, member=member + 1) for member in range(detector.peers)]
        inputs["models"] = [resources.model(run.config, own) for own in detector.models.values()]
    settings = {"detector": run.config.detector_spec(name), "victim": engine(run)}
    # A detector that reads tokens does so in the prediction's own pass.
    precision = "float32" if reads_tokens(run.config, name) else run.config.search_precision
    return inputs, {**settings, "precision": precision}


@cache
def make_mix(run: Run) -> Job:
    task, inputs = run.task, {"clean_train": clean_dump(run, "train")}
    for attack in task.mixed_attacks:
        inputs |= attacks.pairs(run, attack, "train", attack)
    budgets = {attack: list(task.attack(attack).all_budgets) for attack in task.mixed_attacks}
    settings = {"budgets": budgets, "harmless": HARMLESS, "texts": task.mix.texts}
    return run.job(rules.MAKE_MIX, inputs, settings)


@cache
def _mix_fit(run: Run, detector: str) -> dict[str, File]:
    if not fits_on_mix(run.config, detector):
        return {}
    inputs, settings = instruments(run, detector)
    inputs |= {name: make_mix(run)[name] for name in ("examples", "features")}
    inputs["clean_train"] = clean_dump(run, "train")
    return {"mix_fit": run.job(rules.FIT_ON_MIX, inputs, settings, detector=detector)["fitted"]}


@cache
def measures(run: Run, attack: str, detector: str) -> dict[str, list[File]]:
    """Of the clean inputs and of their attacks. `NAME_mixed` shares those of `NAME`."""
    task, sample = run.task, run.task.sample
    if not (runs_a_model(run.config, detector) and _applies(run, attack, detector)):
        return {}
    on_tensors = task.attack(attack).source == "perturbation"
    name, origin = detector.removesuffix(MIXED), origin_of(run, attack)
    inputs, settings = instruments(run, name)
    splits = {"fitting": "train", "scored": run.config.score_on}
    inputs |= _mix_fit(run, name)
    for role, split in splits.items():
        inputs[role] = [shard["examples"] for shard in clean_shards(run, split, origin)]
    # To choose a setting, the first few attacked training inputs are enough.
    few = None if isinstance(run.config.detector(name), LearningDetector) else sample.tuning
    tuning = min(filter(None, [sample.train, few]), default=None)
    settings |= {"tuning": tuning, "shards": sample.shards}
    of_clean = [
        run.job(rules.MEASURE_CLEAN, inputs, settings, detector=name, origin=origin, shard=shard)
        for shard in range(sample.shards)
    ]

    made = [one.examples for split in splits.values() for one in attacks.shards(run, attack, split)]
    # Perturbations are too big to store, and so they are made again.
    needs, how = attacks.tools(run, attack) if on_tensors else ({}, {})
    inputs, count = {**inputs, **needs, "attacked": made}, task.sample_of(attack).shards
    settings = {**settings, **how, "budgets": compared_budgets(task, attack), "shards": count}
    rule = rules.MEASURE_PERTURBED if on_tensors else rules.MEASURE_ATTACKED
    of_attacks = [
        run.job(rule, inputs, settings, detector=name, attack=attack, shard=shard)
        for shard in range(count)
    ]
    return {
        "clean_measures": [job["measures"] for job in of_clean],
        "attack_measures": [job["measures"] for job in of_attacks],
    }


def _applies(run: Run, attack: str, detector: str) -> bool:
    """Where it does not, its job only writes down why."""
    on_tensors = run.task.attack(attack).source == "perturbation"
    lacking = {"text": on_tensors, "classes": bool(run.task.dataset.grades)}
    return not any(map(lacking.get, run.config.detector(detector).needs))


def _fitting_needs(run: Run, attack: str, detector: str) -> dict[str, Any]:
    if not _applies(run, attack, detector):
        return {}
    return {**measures(run, attack, detector), **_mix_fit(run, detector)}


@cache
def fit_detector(run: Run, attack: str, detector: str) -> Job:
    """Fits it at each budget, and judges it under each protocol."""
    inputs = {**attacks.trial(run, attack), **_fitting_needs(run, attack, detector)}
    settings = {
        "detector": run.config.detector_spec(detector),
        "budgets": detected_budgets(run.config, run.task, attack, detector),
        "in_sample": detector == PAPERS_DETECTOR,
        "variant": attacks.variant_note(run, attack),
        "resamples": run.config.resamples,
        "refits": 0 if fits_on_mix(run.config, detector) else run.config.refits,
    }
    return run.job(rules.FIT_DETECTOR, inputs, settings, attack=attack, detector=detector)


@cache
def defence(run: Run, attack: str, detector: str) -> File:
    return attacks.defence(run, attack, detector, _fitting_needs(run, attack, detector))


@cache
def evade_detector(run: Run, attack: str, detector: str) -> Job:
    plain, own = plain_name(attack), run.task.adaptive
    (inputs, settings), (needs, how) = instruments(run, detector), attacks.tools(run, plain)
    inputs |= {**needs, **attacks.scored_pairs(run, plain), **measures(run, plain, detector)}
    inputs["fitted"] = defence(run, plain, detector)
    settings |= {**how, "attack": run.task.attack_spec(attack)}
    settings |= {"weights": own.weights, "texts": own.texts}
    return run.job(rules.EVADE_DETECTOR, inputs, settings, attack=attack, detector=detector)


@cache
def time_detector(run: Run, detector: str) -> Job:
    inputs, settings = instruments(run, detector)
    inputs["fitted"] = defence(run, run.task.main_attack, detector)
    settings |= {"budget": run.task.main_budget, "split": run.config.score_on}
    settings["precision"] = "float32"  # That of the plain prediction, which it is set against.
    return run.job(rules.TIME_DETECTOR, inputs, settings, detector=detector)
