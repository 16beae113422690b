"""What only tasks on images need."""

from residue.study.config import selection
from residue.study.config.keys import IMAGENET, IMAGENET_MODEL
from residue.study.needs import attack, data, download, train
from residue.study.needs.job import Files, Job, Settings, users
from residue.victims.training.settings import ImageSettings


def preparation(job: Job) -> Settings:
    columns = job.task.dataset.model_dump(include={"image_column", "label_column"})
    return data.splitting(job) | columns | {"levels": _vgg(job).levels}


def weights(job: Job) -> list[str]:
    if (name := _vgg(job).weights) == IMAGENET:
        return [download.model(job, IMAGENET_MODEL)]
    return [users(name)] if name else []


def training(job: Job) -> Settings:
    vgg = _vgg(job).model_dump(exclude={"weights"})
    return {"training": job.task.training.model_dump(), "vgg": vgg}


def learned(job: Job) -> Files:
    names = job.task.plain_attacks
    return {f"learned_{name}": attack.learned(job.but(attack=name)) for name in names}


def previewing(job: Job) -> Settings:
    task, names = job.task, job.task.plain_attacks
    return {
        **{f"attack_{name}": task.attack_spec(name) for name in names},
        "budgets": {name: selection.compared_budgets(task, name) for name in names},
        "victim": train.victim_class(job),
        "precision": job.config.search_precision,
        "split": job.config.score_on,
    }


def _vgg(job: Job) -> ImageSettings:
    assert job.task.vgg
    return job.task.vgg
