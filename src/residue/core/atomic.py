"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from residue.core.scratch import scratch_folder


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, and move it to `path` if nothing went wrong.

    As with a plain write, a link at `path` is followed, and what is replaced keeps its permissions.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target.parent) as scratch:
        temporary = scratch / "new" / (Path(path).name or target.name)
        temporary.parent.mkdir()
        yield temporary
        for new in (temporary, *temporary.rglob("*")):
            _copy_permissions(target / new.relative_to(temporary), new)
        if temporary.is_dir() and target.is_dir():
            (scratch / "old").mkdir()
            target.rename(scratch / "old" / target.name)
        temporary.replace(target)


def _copy_permissions(old: Path, new: Path) -> None:
    # There may be no old one, we may not be in its group, and some file systems have no modes.
    if not new.is_symlink() and old.is_dir() == new.is_dir():
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
        with suppress(OSError):
            shutil.copymode(old, new)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
