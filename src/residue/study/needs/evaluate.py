"""What each estimate is made from."""

from residue.study.config import selection
from residue.study.config.keys import AVOIDING, HARMLESS, PAPERS_DETECTOR, is_avoiding
from residue.study.needs import attack, detect, download, embed, pca, train
from residue.study.needs.job import Files, Job, Settings

AVOIDING_SYNONYMS = 5  # What the authors' code tries for a word when it avoids the probe.


def performance(job: Job) -> Settings:
    return _resampled(job, top5=bool(job.task.vgg))


def impact(job: Job) -> Settings:
    own = _resampled(job, budgets=list(job.kind.all_budgets), variant=attack.variant_note(job))
    own["edits_words"] = job.attack in selection.on_texts(job.task)
    if is_avoiding(job.attack):
        own |= {"avoided": job.config.detector_spec(PAPERS_DETECTOR), "name": PAPERS_DETECTOR}
    return own


def evasions(job: Job) -> Settings:
    return _resampled(job, budget=job.kind.all_budgets[-1])


def harmless_set(job: Job) -> Files:
    return detect.scored_set(job.but(attack=HARMLESS))


def harmless(job: Job) -> Settings:
    return detect.detector(job) | pca.main_cell(job) | {"swaps": job.task.headline_budget(HARMLESS)}


def transferred(job: Job) -> Files:
    """Each plain attack's scored pairs, the probes that were fitted on it, and their texts."""
    files = attack.scored_pairs_of(job, job.task.plain_attacks)
    for name in job.task.plain_attacks:
        files[f"fits_{name}"] = f"{job.run}/fits/{name}/{PAPERS_DETECTOR}"
        files[f"texts_{name}"] = embed.clean(
            attack.with_origin(job.but(attack=name, split="train"))
        )
    return files


def transfer(job: Job) -> Settings:
    task, names = job.task, job.task.plain_attacks
    return probe(job) | {
        "budgets": {name: list(task.attack(name).all_budgets) for name in names},
        "variants": attack.variant_notes(job, names),
        "origins": {name: attack.with_origin(job.but(attack=name)).origin for name in names},
    }


def probe(job: Job) -> Settings:
    spec = job.config.detector_spec(PAPERS_DETECTOR)
    return _resampled(job, name=PAPERS_DETECTOR, detector=spec, refits=job.config.refits)


def reduced_pairs(job: Job) -> Files:
    return attack.pairs(job, "fitting")


def reduced(job: Job) -> Settings:
    """On the texts of the main attack's avoiding form, with which the ladder compares it."""
    own, budget = attack.search(job), job.task.main_budget
    own["attack"]["settings"] |= {"budgets": [budget], "synonyms": AVOIDING_SYNONYMS}
    protocol = "paper" if job.split == "train" else "in_sample"
    return own | _resampled(
        job,
        detector=job.config.detector_spec(PAPERS_DETECTOR),
        cell={"attack": job.attack, "budget": budget, "protocol": protocol},
        texts=job.task.sample_of(job.task.main_attack + AVOIDING).test,
    )


def learning(job: Job) -> Settings:
    return detect.detector(job) | pca.refitting(job)


def readers(job: Job) -> Files:
    """The models and the tagger that judge an attack's validity."""
    own = job.config.validity
    return {
        "nltk_data": download.nltk_data(job),
        "encoder": download.model(job, own.encoder),
        "language_model": download.model(job, own.language_model),
    }


def edited_pairs(job: Job) -> Files:
    return attack.scored_pairs_of(job, selection.on_texts(job.task))


def validity(job: Job) -> Settings:
    names = selection.on_texts(job.task)
    return _resampled(
        job,
        budgets={name: job.task.headline_budget(name) for name in names},
        variants=attack.variant_notes(job, names),
        pairs=job.config.validity.pairs,
        victim=train.victim_class(job),
        precision="float32",
    )


def _resampled(job: Job, **settings: object) -> Settings:
    return {**settings, "resamples": job.config.resamples}
