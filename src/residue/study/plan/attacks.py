"""Jobs that attack a sample of each split, in shards."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from residue.attacks.textattack.launch import WORKER
from residue.attacks.textattack.recipes import Recipe
from residue.study.config import PAPERS_DETECTOR, is_avoiding, is_matched, plain_name
from residue.study.plan import resources, rules
from residue.study.plan.graph import File, Job, Run
from residue.study.plan.selection import compared_budgets, discrete_task
from residue.study.plan.victims import clean_dump, engine, import_log, origin_of, prepare, victim


@dataclass(frozen=True)
class Shard:
    examples: File
    features: File


def tools(run: Run, attack: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the settings of any job that runs an attack of our own."""
    inputs, settings = _untaught(run, attack)
    if is_matched(attack):
        inputs["learned"] = _match_strength(run, attack)["learned"]
    elif (own := run.task.attack(attack)).learns:
        rule = rules.LEARN_ATTACK if own.source == "engine" else rules.LEARN_PERTURBATION
        inputs["learned"] = run.job(rule, *_untaught(run, attack), attack=attack)["learned"]
    return inputs, settings


def _match_strength(run: Run, attack: str) -> Job:
    """It reads how often the discrete attack fooled the training inputs."""
    name = discrete_task(run.config, run.name)
    assert name
    other = run if name == run.name else Run(run.config, name, run.seed)
    inputs, settings = _untaught(run, attack)
    inputs |= pairs(other, other.task.main_attack, "train", "discrete")
    inputs["clean_train"] = clean_dump(run, "train")
    settings["discrete_budgets"] = list(other.task.attack(other.task.main_attack).all_budgets)
    settings["inputs"] = run.task.matching_inputs
    return run.job(rules.MATCH_STRENGTH, inputs, settings, attack=attack)


def _untaught(run: Run, attack: str) -> tuple[dict[str, Any], dict[str, Any]]:
    config, own = run.config, run.task.attack(attack)
    inputs: dict[str, Any] = {"inputs": prepare(run)["inputs"], "victim": victim(run)}
    settings: dict[str, Any] = {
        "attack": run.task.attack_spec(attack),
        "victim": engine(run, attack),
        "precision": config.search_precision,
    }
    if own.source == "engine":
        settings["search"] = config.search_of(run.name, attack)
        inputs["wordnet"] = resources.wordnet(config)["wordnet"]
        inputs["attack_models"] = [resources.model(config, name) for name in own.models.values()]
        if own.needs_grammar:
            inputs["nltk_data"] = resources.nltk_data(config)
    if is_avoiding(attack):
        inputs["avoided"] = avoided(run, attack)
        settings["avoided"] = config.detector_spec(PAPERS_DETECTOR)
        for name in ("load_flags", "load_guide"):
            settings[name] = {"entry": f"residue.study.evaluation.fitting:{name}"}
    return inputs, settings


@cache
def avoided(run: Run, attack: str) -> File:
    """Here the study loops back: `NAME_avoiding` reads the detector that was fitted on `NAME`."""
    plain = plain_name(attack)
    return defence(run, plain, PAPERS_DETECTOR, {})


def defence(run: Run, attack: str, detector: str, needs: dict[str, Any]) -> File:
    """A detector as attackers meet it: fitted on an attack at its headline budget.

    It is a job of its own so that a change to how detectors are judged re-runs no attack.
    """
    inputs = {**pairs(run, attack, "train", "fitting"), "clean_train": clean_dump(run, "train")}
    settings = {
        "detector": run.config.detector_spec(detector),
        "budget": run.task.headline_budget(attack),
        "is_avoided": detector == PAPERS_DETECTOR,
    }
    job = run.job(rules.FIT_DEFENCE, inputs | needs, settings, attack=attack, detector=detector)
    return job["fitted"]


@cache
def shards(run: Run, attack: str, split: str) -> list[Shard]:
    sample, own = run.task.sample_of(attack), run.task.attack(attack)
    if own.source == "log":
        log = import_log(run, attack)
        rule, settings = rules.SHARD_LOG, dict[str, Any]()
        inputs = {name: log[name] for name in ("inputs", "examples")}
    elif isinstance(own, Recipe):
        rule, (inputs, settings) = rules.RUN_RECIPE, _untaught(run, attack)
        inputs |= resources.recipe_files(run.config, attack, own, settings["attack"])
        if own.needs_textattack:
            settings["worker"] = {"entry": f"{WORKER}:work"}
        else:
            settings["search"] = run.config.search_of(run.name, attack)
    else:
        rule = rules.ATTACK_SHARD if own.source == "engine" else rules.PERTURB_SHARD
        inputs, settings = tools(run, attack)
    settings |= {"size": sample.train if split == "train" else sample.test, "shards": sample.shards}

    def shard(number: int) -> Shard:
        keys = {"attack": attack, "split": split, "shard": number}
        job = dumping = run.job(rule, inputs, settings, **keys)
        if "features" not in rule.outputs:
            needs = {"examples": job["examples"], "victim": victim(run)}
            dumping = run.job(rules.DUMP_ATTACKED, needs, {"victim": engine(run)}, **keys)
        return Shard(job["examples"], dumping["features"])

    return list(map(shard, range(sample.shards)))


def pairs(run: Run, attack: str, split: str, role: str) -> dict[str, list[File]]:
    """The named inputs from which `jobs.dumps.Dumps` makes one split's pairs."""
    own = shards(run, attack, split)
    return {
        f"{role}_clean": clean_dump(run, split, origin_of(run, attack)),
        f"{role}_examples": [shard.examples for shard in own],
        f"{role}_features": [shard.features for shard in own],
    }


def scored_pairs(run: Run, attack: str, role: str = "scored") -> dict[str, list[File]]:
    return pairs(run, attack, run.config.score_on, role)


def trial(run: Run, attack: str) -> dict[str, list[File]]:
    """The named inputs of `jobs.dumps.Trials`."""
    fitting = pairs(run, attack, "train", "fitting")
    return {**fitting, **scored_pairs(run, attack), "clean_train": clean_dump(run, "train")}


def variant_note(run: Run, attack: str) -> str:
    variant = run.task.attack(attack).variant
    return variant and f"{attack} is a variant: {variant}"


def main_cell(run: Run) -> dict[str, Any]:
    return {"attack": run.task.main_attack, "budget": run.task.main_budget}


@cache
def preview_images(run: Run) -> Job:
    inputs = {"description": prepare(run)["description"]}
    attacks = {}
    for attack in run.task.plain_attacks:
        own, settings = tools(run, attack)
        inputs |= {name: own[name] for name in ("inputs", "victim")}
        inputs |= {f"learned_{attack}": own["learned"]} if "learned" in own else {}
        attacks[f"attack_{attack}"] = settings.pop("attack")
    budgets = {attack: compared_budgets(run.task, attack) for attack in run.task.plain_attacks}
    shown = {"split": run.config.score_on, "budgets": budgets}
    return run.job(rules.PREVIEW_IMAGES, inputs, settings | attacks | shown)
