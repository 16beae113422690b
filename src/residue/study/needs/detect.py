"""What detectors measure, what they are fitted on, and the attacks that search against them."""

from pathlib import Path

from residue.detectors.base import LearningDetector, MeasuredDetector
from residue.detectors.tuned import TunedDetector
from residue.study.config import selection
from residue.study.config.keys import HARMLESS, MIXED, PAPERS_DETECTOR, plain_name
from residue.study.datasets.samples import overlapping
from residue.study.needs import attack, download, embed, train
from residue.study.needs.job import Files, Job, Settings


def instruments(job: Job) -> Files:
    """What a detector may run, besides the victim."""
    files: Files = {"wordnet": download.wordnet(job)}
    if isinstance(own := job.config.detector(job.detector), MeasuredDetector):
        files["peers"] = [f"{job.run}/peers/{member + 1}" for member in range(own.peers)]
        files["models"] = [download.model(job, name) for name in own.models.values()]
    return files


def detector(job: Job) -> Settings:
    return {"detector": job.config.detector_spec(job.detector)}


def measuring(job: Job) -> Settings:
    # A detector that reads tokens does so in the prediction's own pass.
    in_the_pass = selection.reads_tokens(job.config, job.detector)
    precision = "float32" if in_the_pass else job.config.search_precision
    return detector(job) | {"victim": train.victim_class(job), "precision": precision}


def originals(job: Job) -> str:
    return embed.rows(attack.with_origin(job))


def attacked_block(job: Job) -> list[str]:
    own = overlapping(attack.blocks(job), job.block)
    return [f"{stem}.parquet" for stem in attack.stems(job, own)]


def measuring_attacks(job: Job) -> Settings:
    return measuring(job) | {"budgets": selection.compared_budgets(job.task, job.attack)}


def measuring_perturbations(job: Job) -> Settings:
    return measuring_attacks(job) | attack.search(job)


def measures(job: Job, role: str) -> Files:
    """Of the clean inputs of the job's split, and of their attacks. `NAME_mixed` has `NAME`'s."""
    if not (selection.runs_a_model(job.config, job.detector) and _applies(job)):
        return {}
    sample, most, job = job.task.sample, None, attack.with_origin(job)
    if job.split == "train":
        # To choose a setting, the first few attacked training inputs are enough.
        learns = isinstance(job.config.detector(job.detector), LearningDetector)
        most = min(filter(None, [sample.train, None if learns else sample.tuning]), default=None)
    folder = f"{job.run}/measures/{job.detector.removesuffix(MIXED)}"
    kind = "perturbations" if job.kind.source == "perturbation" else "attacks"
    places = {
        "clean": (f"clean/{job.origin}", embed.cut(job, most, sample.block, sample.shards)),
        "attacked": (f"{kind}/{job.attack}", attack.blocks(job, most)),
    }
    return {
        f"{role}_{side}_measures": [f"{folder}/{place}/{job.split}-{one}.parquet" for one in blocks]
        for side, (place, blocks) in places.items()
    }


def measured_originals(job: Job) -> list[str]:
    """Those of the job's block, if its attack leaves a text unchanged whenever it fails."""
    if not getattr(job.kind, "all_or_nothing", job.kind.source in ("textattack", "log")):
        return []
    files = measures(job, "own").get("own_clean_measures", [])
    return [file for file in files if overlapping([Path(file).stem.partition("-")[2]], job.block)]


def choosing_fits(job: Job) -> list[str]:
    """The folder of a tuned detector's fits, if no other fit reads its measures of these attacks.

    Clean texts have none: an attack that is added later reads them at the settings that suit it.
    """
    config = job.config
    is_tuned = isinstance(config.detector(job.detector), TunedDetector)
    # The main attack's fit flags the harmless swaps.
    is_shared = job.attack == HARMLESS or job.detector + MIXED in config.detectors
    if not is_tuned or is_shared or job.split == "train":
        return []
    return [f"{job.run}/fits/{job.attack}/{job.detector}"]


def fitting_set(job: Job) -> Files:
    """The pairs of training inputs, with what the detector measured of them."""
    return attack.fitting_pairs(job) | measures(job.but(split="train"), "fitting")


def scored_set(job: Job) -> Files:
    return attack.scored_pairs(job) | measures(job.but(split=job.config.score_on), "scored")


def mixed_pairs(job: Job) -> Files:
    each = (attack.fitting_pairs(job.but(attack=name), name) for name in job.task.mixed_attacks)
    return {role: files for own in each for role, files in own.items()}


def mixing(job: Job) -> Settings:
    task = job.task
    budgets = {name: list(task.attack(name).all_budgets) for name in task.mixed_attacks}
    return {"budgets": budgets, "harmless": HARMLESS, "texts": task.mix.texts}


def mix_fit(job: Job) -> list[str]:
    """The one fit of a detector that learns from the mix."""
    is_needed = selection.fits_on_mix(job.config, job.detector) and _applies(job)
    return [f"{job.run}/mix/fitted/{job.detector}"] if is_needed else []


def fitting(job: Job) -> Settings:
    config = job.config
    return detector(job) | {
        "budgets": selection.detected_budgets(config, job.task, job.attack, job.detector),
        "refits": 0 if selection.fits_on_mix(config, job.detector) else config.refits,
    }


def judging(job: Job) -> Settings:
    return fitting(job) | {
        "in_sample": job.detector == PAPERS_DETECTOR,
        "variant": attack.variant_note(job),
        "resamples": job.config.resamples,
    }


def defending(job: Job) -> Settings:
    budget = job.task.headline_budget(job.attack)
    return detector(job) | {"budget": budget, "is_avoided": job.detector == PAPERS_DETECTOR}


def defence(job: Job) -> str:
    return f"{job.run}/defences/{plain_name(job.attack)}/{job.detector}"


def main_defence(job: Job) -> str:
    return defence(job.main)


def evaded(job: Job) -> Files:
    """All that the plain attack needs, the clean scored inputs, and its attacks of the first."""
    plain = _plain(job).but(split=job.config.score_on)
    scored = {role: own for role, own in scored_set(plain).items() if "_clean" in role}
    first = overlapping(attack.blocks(plain), f"0-{job.task.adaptive.texts}")
    scored["plain"] = [f"{stem}.parquet" for stem in attack.stems(plain, first)]
    return attack.aids(plain) | {"learned": attack.learned(plain)} | scored


def evading(job: Job) -> Settings:
    own = {"attack": job.task.attack_spec(job.attack)}
    own |= job.task.adaptive.model_dump(include={"weights", "texts"})
    return measuring(job) | attack.search(_plain(job)) | own


def timing(job: Job) -> Settings:
    """In float32, as is the plain prediction that it is set against."""
    own = {"budget": job.task.main_budget, "split": job.config.score_on, "precision": "float32"}
    return measuring(job) | own


def _plain(job: Job) -> Job:
    return job.but(attack=plain_name(job.attack))


def _applies(job: Job) -> bool:
    """Where a detector does not, its job only writes down why."""
    on_tensors = bool(job.attack) and job.kind.source == "perturbation"
    lacking = {"text": on_tensors, "classes": bool(job.task.dataset.grades)}
    return not any(map(lacking.get, job.config.detector(job.detector).needs))
