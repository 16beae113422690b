"""Attacks, and the files of the pairs that they make."""

from residue.attacks.textattack.launch import WORKER
from residue.study.config.keys import PAPERS_DETECTOR, is_avoiding, is_matched, plain_name
from residue.study.config.selection import discrete_task
from residue.study.needs import download, embed, train
from residue.study.needs.job import Files, Job, Settings

# Each source of examples has a rule of its own, which writes to this folder.
FOLDERS = {
    "engine": "attacks",
    "perturbation": "perturbations",
    "textattack": "recipes",
    "log": "logged",
}


def aids(job: Job) -> Files:
    """What a search consults besides the victim. A perturbation consults nothing."""
    own, files = job.kind, Files()
    if own.source == "engine":
        files["wordnet"] = download.wordnet(job)
        files["attack_models"] = [download.model(job, name) for name in own.models.values()]
        if own.needs_grammar:
            files["nltk_data"] = download.nltk_data(job)
        if own.needs_neighbours:
            files["neighbours"] = download.neighbours(job)
    return files | avoided(job)


def avoided(job: Job) -> Files:
    """Here the study loops back: `NAME_avoiding` reads the detector that was fitted on `NAME`."""
    folder = f"{job.run}/defences/{plain_name(job.attack)}/{PAPERS_DETECTOR}"
    return {"avoided": folder} if is_avoiding(job.attack) else {}


def learned(job: Job) -> list[str]:
    """What the attack found on training inputs, if it needs that."""
    if is_matched(job.attack):
        return [f"{job.run}/matched/{job.attack}.json"]
    return [f"{job.run}/learned/{job.attack}.json"] if job.kind.learns else []


def search(job: Job) -> Settings:
    config, own = job.config, job.kind
    settings: Settings = {
        "attack": job.task.attack_spec(job.attack),
        "victim": train.attacked_victim_class(job),
        "precision": config.search_precision,
    }
    if own.source == "textattack":
        settings["worker"] = {"entry": f"{WORKER}:work"}
    elif own.source != "perturbation":
        settings["search"] = config.search_of(job.name, job.attack)
    if is_avoiding(job.attack):
        settings["avoided"] = config.detector_spec(PAPERS_DETECTOR)
        for name in ("load_flags", "load_guide"):
            settings[name] = {"entry": f"residue.study.evaluation.fitting:{name}"}
    return settings


def discrete_pairs(job: Job) -> Files:
    return pairs(_discrete(job).but(split="train"), "discrete")


def matching(job: Job) -> Settings:
    budgets = list(_discrete(job).kind.all_budgets)
    return search(job) | {"discrete_budgets": budgets, "inputs": job.task.matching_inputs}


def _discrete(job: Job) -> Job:
    return job.but(name=discrete_task(job.config, job.name)).main


def with_origin(job: Job) -> Job:
    """A log brings its own originals."""
    return job.but(origin=f"log-{job.attack}" if job.kind.source == "log" else "task")


def blocks(job: Job, most: int | None = None) -> list[str]:
    """Those of the attack's sample of the job's split, or of its first `most` inputs."""
    sample = job.task.sample_of(job.attack)
    sizes = [sample.train if job.split == "train" else sample.test, most]
    size = min(filter(None, sizes), default=None)
    return embed.cut(with_origin(job), size, sample.block, sample.shards)


def stems(job: Job, own: list[str]) -> list[str]:
    folder = f"{job.run}/{FOLDERS[job.kind.source]}/{job.attack}"
    return [f"{folder}/{job.split}-{block}" for block in own]


def pairs(job: Job, role: str) -> Files:
    """The inputs from which `jobs.pairs.Dumps` makes the pairs of the job's attack and split."""
    attacked = embed.dump(stems(job, blocks(job)))
    return {f"{role}_clean": embed.clean(with_origin(job)), f"{role}_attacked": attacked}


def fitting_pairs(job: Job, role: str = "fitting") -> Files:
    return pairs(job.but(split="train"), role)


def scored_pairs(job: Job, role: str = "scored") -> Files:
    return pairs(job.but(split=job.config.score_on), role)


def scored_pairs_of(job: Job, attacks: list[str]) -> Files:
    """Each attack's under the role `scored_<attack>`."""
    each = (scored_pairs(job.but(attack=name), f"scored_{name}") for name in attacks)
    return {role: files for own in each for role, files in own.items()}


def variant_note(job: Job) -> str:
    return (variant := job.kind.variant) and f"{job.attack} is a variant: {variant}"


def variant_notes(job: Job, attacks: list[str]) -> dict[str, str]:
    return {name: variant_note(job.but(attack=name)) for name in attacks}
