"""From a dataset to a task's inputs."""

from residue.attacks.textattack.log import TextAttackLog
from residue.core.names import is_folder, short_name
from residue.study.config.keys import VictimSettings
from residue.study.needs import download
from residue.study.needs.job import Files, Job, Settings, users

SPLITS = ("train", "test")


def own_wordnet(job: Job) -> list[str]:
    return [users(folder)] if (folder := job.config.wordnet_dir) else []


def dataset(job: Job) -> Files:
    """The files `train` and `test`."""
    own, data_dir = job.task.dataset, job.config.data_dir
    if data_dir and own.source in ("hub", "nict_jle"):
        return {split: users(data_dir / own.name / f"{split}.parquet") for split in SPLITS}
    folder = {
        "hub": f"<resources>/datasets/{download.dataset_key(own)}",
        "nict_jle": f"<resources>/nict_jle/{download.dataset_key(own)}",
        "wordnet": f"<resources>/glosses/{download.wordnet_key(job)}",
        "digits": "<resources>/digits",
        "files": f"{job.task_folder}/files",
    }[own.source]
    return {split: f"{folder}/{split}.parquet" for split in SPLITS}


def own_files(job: Job) -> Files:
    """With a fine-tuned model, whose classes the labels mean unless the task names its own."""
    own = job.task.dataset
    files: Files = {split: users(file) for split in SPLITS if (file := getattr(own, split))}
    if victim(job).fine_tuned and not (own.classes or own.grades):
        files["model"] = pretrained(job)
    return files


def file_options(job: Job) -> Settings:
    return {"dataset": job.task.dataset.model_dump(mode="json", exclude=set(SPLITS))}


def victim(job: Job) -> VictimSettings:
    assert job.task.victim
    return job.task.victim


def pretrained(job: Job) -> str:
    return download.model(job, victim(job).model)


def model_name(job: Job) -> str:
    """Of a folder only its last name, so that moving it runs nothing again."""
    return short_name(name) if is_folder(name := victim(job).model) else name


def splitting(job: Job) -> Settings:
    splits = job.task.splits.model_dump(exclude={"test_size"})
    return {"splits": splits, "classes": job.task.dataset.classes}


def preparation(job: Job) -> Settings:
    own = victim(job)
    grades, room = list(job.task.dataset.grades or []), own.max_tokens - own.spare_tokens
    return splitting(job) | {"grades": grades, "model": model_name(job), "tokens": room}


def logs(job: Job) -> list[str]:
    return [users(path) for path in (_log(job).path, _log(job).train_path) if path]


def log_encoding(job: Job) -> Settings:
    return {"encoding": _log(job).encoding}


def _log(job: Job) -> TextAttackLog:
    log = job.kind
    assert isinstance(log, TextAttackLog)
    return log
