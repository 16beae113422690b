"""The dumps of clean inputs, and the blocks that every sample is cut into."""

from residue.study.datasets.samples import blocks
from residue.study.needs import train
from residue.study.needs.job import Job, Settings

# A clean input costs one pass and an attack many, so a block of a dump holds this many of those.
DUMPED_TOGETHER = 10


def cut(job: Job, size: int | None, block: int, shards: int) -> list[str]:
    """The blocks of the first `size` inputs of the job's split, or of all of them."""
    most = job.task.splits.most(job.split) if job.origin == "task" else None
    return blocks(min(filter(None, [size, most]), default=None), block, shards)


def rows(job: Job) -> str:
    """The table of inputs that the job's origin names."""
    if job.origin == "task":
        return f"{job.task_folder}/inputs.parquet"
    return f"{job.task_folder}/imported/{job.origin.removeprefix('log-')}/inputs.parquet"


def dumping(job: Job) -> Settings:
    return {"victim": train.victim_class(job)}


def clean(job: Job) -> list[str]:
    """The dump of all of a scored split. Of `train`, the clean sample or the attacked one."""
    sample = job.task.sample
    size = job.split == "train" and sample.train and sample.clean_train
    size = max(size, sample.train or 0) if size else None
    own = cut(job, size, DUMPED_TOGETHER * sample.block, sample.shards)
    return dump([f"{job.run}/clean/{job.origin}/{job.split}-{block}" for block in own])


def clean_train(job: Job) -> list[str]:
    return clean(job.but(origin="task", split="train"))


def clean_scored(job: Job) -> list[str]:
    return clean(job.but(origin="task", split=job.config.score_on))


def dump(stems: list[str]) -> list[str]:
    """Each block's table, and then its features."""
    return [stem + suffix for stem in stems for suffix in (".parquet", ".safetensors")]
