"""Tell Snakemake when the content of a user's file changes: it goes by times alone."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from residue.core.atomic import write_text
from residue.core.keyed import keyed_integer

FOLDER = Path("resources/digests")


def digest_of(sources: Sequence[str]) -> str:
    return hashlib.sha256(b"".join(map(_digest, _files(sources)))).hexdigest()


def digest_file(made: str, sources: Sequence[str]) -> Path:
    """A file whose time is that of the last change in the content of `sources`.

    It is an input of the job that makes `made`, so even `--rerun-triggers mtime` sees the change.
    """
    path, digest = FOLDER / f"{keyed_integer(made):016x}", digest_of(sources)
    is_new = not path.exists()
    if is_new or path.read_text() != digest:
        write_text(path, digest)
    if is_new:  # All that is known of the past is the time of the sources.
        os.utime(path, ns=(max(file.stat().st_mtime_ns for file in _files(sources)),) * 2)
    return path


def _files(sources: Sequence[str]) -> list[Path]:
    paths = (path for source in map(Path, sources) for path in [source, *sorted(source.rglob("*"))])
    return list(filter(Path.is_file, paths))


@cache
def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
