"""Private folders for unfinished work, which do not outlive their process for long.

A folder's name says which process owns it, so that what a killed one left can be told from work in
progress. Locks could not: NFS and Lustre may be mounted so that other nodes do not see them.
"""

import hashlib
import os
import platform
import re
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# We cannot see another machine's processes, so its folders must have lain untouched for this long.
FOREIGN_SECONDS = 7 * 24 * 3600

_NAME = re.compile(r"\.partial-([0-9a-f]{12})-([0-9]{1,9})-\w+")


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run clean-ups as Ctrl-C does, unless they are handled or ignored."""
    taken = [
        one for one in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(one) is signal.SIG_DFL
    ]
    if threading.current_thread() is not threading.main_thread():
        taken = []

    def stop(number: int, _: object) -> None:
        for one in taken:  # A second signal must not cut the clean-up short.
            signal.signal(one, signal.SIG_IGN)
        raise SystemExit(128 + number)

    try:
        for one in taken:
            signal.signal(one, stop)
        yield
    finally:
        for one in taken:
            signal.signal(one, signal.SIG_DFL)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent` or the temporary folder. It clears abandoned ones away first."""
    parent = parent or Path(tempfile.gettempdir())
    for folder in parent.glob(".partial-*"):
        with suppress(OSError):  # It is another user's, or another job has just removed it.
            if _is_abandoned(folder):
                _remove(folder)
    with unwinding_on_signals():
        folder = Path(tempfile.mkdtemp(dir=parent, prefix=f".partial-{_machine()}-{os.getpid()}-"))
        try:
            yield folder
        finally:
            _remove(folder)


def _machine() -> str:
    """Equal for processes that see each other's ids. Containers may share a name, but not those."""
    ids = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return hashlib.sha256(f"{platform.node()} {ids}".encode()).hexdigest()[:12]


def _is_abandoned(folder: Path) -> bool:
    name = _NAME.fullmatch(folder.name)
    if not name or folder.lstat().st_uid != os.getuid():
        return False
    if name[1] != _machine():
        touched = max(path.lstat().st_mtime for path in (folder, *folder.rglob("*")))
        return time.time() - touched > FOREIGN_SECONDS
    try:
        os.kill(int(name[2]), 0)  # This sends nothing.
    except ProcessLookupError:
        return True
    return False


def _remove(folder: Path) -> None:
    # `atomic` replaces a folder in two renames. If it stopped between them, the old one goes back.
    if any(folder.glob("new/*")):
        for old in folder.glob("old/*"):
            with suppress(OSError):  # Something has taken its place.
                old.rename(folder.parent / old.name)
    shutil.rmtree(folder, ignore_errors=True)
