"""Start `worker` in TextAttack's environment. What goes in and comes back is plain JSON."""

import logging
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from residue.attacks.base import Example
from residue.attacks.records import SCHEMA
from residue.attacks.textattack.environment import python_of
from residue.attacks.textattack.files import MESSAGE, Files
from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.scratch import scratch_folder
from residue.text.diffs import make_record

logger = logging.getLogger("residue")

WORKER = "residue.attacks.textattack.worker"


def run_recipe(
    environment: str | Path,
    spec: Mapping[str, Any],
    files: Files,
    victim: str | Path,
    examples: Sequence[Example],
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a record for each example, in order, and what the job's record should say."""
    arguments = {"victim": str(victim), "seed": seed, "device": device, "precision": precision}
    arguments["examples"] = [asdict(example) for example in examples]
    answer = _call(environment, "attack", spec, files, arguments)
    records = [
        make_record(example.id, example.text, text, queries)
        for example, (text, queries) in zip(examples, answer.pop("results"), strict=True)
    ]
    return pd.DataFrame(records, columns=SCHEMA.names), answer


def fill_cache(environment: str | Path, spec: Mapping[str, Any], files: Files, out: Path) -> None:
    """Let a recipe download all that it needs into `out`. This alone may use the network."""
    with atomic(out) as cache:
        cache.mkdir()
        _call(environment, "fill_cache", spec, files.model_copy(update={"cache": cache}), {})


@contextmanager
def variables(files: Files, online: bool = False) -> Iterator[dict[str, str]]:
    """The environment variables under which TextAttack finds `files`, and Python finds Residue."""
    with scratch_folder() as scratch:
        # The folder around an installed Residue holds transformers 5, so link the package alone.
        Path(scratch, "code").mkdir()
        Path(scratch, "code/residue").symlink_to(Path(__file__).resolve().parents[2])
        cache = files.cache.resolve() if files.cache and online else Path(scratch, "cache")
        cache.mkdir(exist_ok=True)
        if files.cache and not online:
            _link_files(files.cache.resolve(), cache)
        # Without this file, importing TextAttack contacts NLTK's server.
        if not (mark := cache / "post_install_check_3").exists():
            mark.touch()
        nltk_data = (str(folder.resolve()) for folder in (files.wordnet, files.nltk_data))
        yield {
            **os.environ,
            **dict.fromkeys(("TA_CACHE_DIR", "TFHUB_CACHE_DIR", "FLAIR_CACHE_ROOT"), str(cache)),
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache / "hub"),
            **({} if online else {"HF_HUB_OFFLINE": "1"}),
            "NLTK_DATA": os.pathsep.join(nltk_data),
            "PYTHONPATH": str(Path(scratch, "code")),
            # The environment is built with no bytecode, since a recipe imports few of its files.
            "PYTHONDONTWRITEBYTECODE": "",
            # Some recipes draw from sets of words.
            "PYTHONHASHSEED": "0",
            "PYTHONIOENCODING": "utf-8",
            "PYTHONSAFEPATH": "1",
        }


def _link_files(shared: Path, own: Path) -> None:
    """TextAttack writes a lock beside each file that it reads, so a job reads through links."""
    for file in shared.rglob("*"):
        if file.is_file() and file.suffix != ".lock":
            link = own / file.relative_to(shared)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)


def _call(
    environment: str | Path,
    job: str,
    spec: Mapping[str, Any],
    files: Files,
    arguments: Mapping[str, Any],
) -> dict[str, Any]:
    if not (python := python_of(environment)).exists():
        raise ResidueError(f"{environment} has no working Python: delete it, and it is built anew")
    with scratch_folder() as scratch, variables(files, job == "fill_cache") as env:
        if (device := arguments.get("device", "cpu")) != "auto":
            env["TA_DEVICE"] = device
        asked, answered = Path(scratch, "asked.json"), Path(scratch, "answered.json")
        MESSAGE.write(asked, {"spec": spec, "files": files.model_dump(mode="json"), **arguments})
        with subprocess.Popen(
            [python, "-u", "-m", WORKER, job, asked, answered],
            env=env,
            stdin=subprocess.PIPE,  # The worker stops when this closes.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as worker:
            assert worker.stdout
            last = ""
            for last in filter(None, map(str.rstrip, worker.stdout)):
                logger.info("%s", last)
            status = worker.wait()
        if not answered.exists():
            raise ResidueError(f"TextAttack stopped with status {status}: {last}")
        answer = MESSAGE.read(answered)
    if "error" in answer:
        raise ResidueError(answer["error"])
    return answer
