"""A small file for each job, which changes when the job must run again. It is among its inputs.

By itself Snakemake goes by the times of a user's files, and not by their content. It also forgets
each job's settings when `.snakemake/` is left behind, while these files travel with the results.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from residue.core.atomic import write_text
from residue.study.plan.graph import Job


def digest_file(job: Job, code: str, by_definition: bool) -> Path:
    """Without `by_definition`, as under `--rerun-triggers mtime`, only the user's files count."""
    path, files = Path(job.fill(job.digest)), _files(job.sources)
    content = hashlib.sha256(b"".join(map(_digest, files))).hexdigest()
    definition = hashlib.sha256(json.dumps([job.settings, code]).encode()).hexdigest()
    before = path.read_text().split() if path.exists() else []
    if before[:1] != [content] or (by_definition and before[1:] != [definition]):
        write_text(path, f"{content}\n{definition}\n")
    if not before:  # All that is known of the past is the time of the user's files.
        os.utime(path, ns=(max((file.stat().st_mtime_ns for file in files), default=0),) * 2)
    return path


def _files(sources: Sequence[str]) -> list[Path]:
    paths = (path for source in map(Path, sources) for path in [source, *sorted(source.rglob("*"))])
    return list(filter(Path.is_file, paths))


@cache
def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
