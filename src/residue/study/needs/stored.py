"""What each job takes from the folder `start_from`. Without one, every answer here is empty."""

from pathlib import Path

from residue.core.errors import ResidueError
from residue.study.config import selection
from residue.study.config.keys import Config
from residue.study.needs import attack, data, estimates, images, train
from residue.study.needs.job import Files, Job, Settings, users
from residue.study.needs.part import part_config
from residue.study.stored.source import Source

# By a config's id, which stays its own while it is kept here. A plan asks thousands of times.
_SOURCES: dict[tuple[int, str, int], tuple[Config, Source]] = {}


def source(job: Job) -> Source | None:
    if not (folder := job.config.start_from):
        return None
    if (key := (id(job.config), job.name, job.seed)) not in _SOURCES:
        _SOURCES[key] = job.config, Source(folder, part_config(job))
    return _SOURCES[key][1]


def check(config: Config, own_folder: Path) -> None:
    if config.start_from and config.start_from.resolve() == own_folder.resolve():
        raise ResidueError("start_from is this study's own folder: give the study another name")
    for run in Job(config).runs:
        if own := source(run):
            own.check(_training(run))


def _training(run: Job) -> Settings:
    if run.task.vgg:
        return images.training(run)
    return train.adoption(run) if data.victim(run).fine_tuned else train.training(run)


def keys(job: Job) -> list[str]:
    """Those of a published study's texts, which all of its seeds share."""
    folder = job.config.start_from
    found = sorted(folder.glob(f"parts/{job.name}/seed-*/texts.parquet")) if folder else []
    return list(map(users, found[:1]))


def victim(job: Job) -> Files:
    own = source(job)
    assert own
    files: Files = {"stored": users(own.victim)}
    files |= {role: users(file) for role, file in own.victims_files.items() if file.exists()}
    return files | ({"pretrained": data.pretrained(job)} if job.task.victim else {})


def taking_victim(job: Job) -> Settings:
    tokens = job.task.victim.max_tokens if job.task.victim else None
    return {"victim": train.victim_class(job), "precision": "float32", "max_tokens": tokens}


def attacks(job: Job) -> list[str]:
    own = source(job)
    return list(map(users, own.attacks(job.attack, job.split, attack.search(job)))) if own else []


def learned(job: Job) -> list[str]:
    own = source(job)
    return list(map(users, own.learned(job.attack, attack.search(job)))) if own else []


def measures(job: Job) -> list[str]:
    """Not of a detector that is fitted on the mix first, since it is fitted again."""
    own, is_of_log = source(job), job.origin.startswith("log-")
    if not own or is_of_log or selection.fits_on_mix(job.config, job.detector):
        return []
    if job.attack and not attacks(job):
        return []
    return list(map(users, own.measures(job.detector, job.attack)))


def taken(run: Job) -> list[str]:
    """The files of results whose rows are taken as they are stored, by their places in `<run>`.

    New rows can join them only on the same victim. Where that is not stored, it is all or none.
    """
    if not (own := source(run)):
        return []
    wanted = {file.removeprefix(f"{run.run}/") for file in estimates.everything(run)}
    # A matched PGD on images follows the fooling rates of another task.
    twin = source(run.but(name=selection.discrete_task(run.config, run.name) or run.name))
    is_moved = twin is not own and twin and (twin.differences or not twin.about)
    results = [file for file in own.results if not (is_moved and "/matched/" in file)]
    return results if own.victim.exists() or wanted <= set(results) else []


def untaken(run: Job, files: list[str]) -> list[str]:
    """Those of these files of results that must be made, and the stored part for the others."""
    own, kept = source(run), {f"{run.run}/{file}" for file in taken(run)}
    part = [users(own.part / "estimates.parquet")] if own and kept else []
    return [file for file in files if file not in kept] + part
