"""A task's victims."""

from residue.study.needs import data
from residue.study.needs.job import Job, Settings

EMBEDDED = {"entry": "residue.victims.text.embedded:EmbeddedVictim"}


def training(job: Job) -> Settings:
    return {"training": job.task.training.model_dump(), "max_tokens": data.victim(job).max_tokens}


def adoption(job: Job) -> Settings:
    return {"model": data.model_name(job), "max_tokens": data.victim(job).max_tokens}


def cutting(job: Job) -> Settings:
    return {"model": data.model_name(job), "rank": data.victim(job).rank}


def victim_class(job: Job) -> Settings:
    """The class that runs the victim on the task's inputs."""
    kind = "image.victim:ImageVictim" if job.task.vgg else "text.victim:TextVictim"
    return {"entry": f"residue.victims.{kind}"}


def attacked_victim_class(job: Job) -> Settings:
    """The class that runs it for the job's attack."""
    return EMBEDDED if job.task.victim and job.kind.source == "perturbation" else victim_class(job)
