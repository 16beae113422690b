"""Build TextAttack's environment from pinned lists, with uv."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer


def pinned_lists(envs: Path, tensorflow: bool = False) -> list[Path]:
    return [envs / "textattack.txt", *[envs / "tensorflow.txt"] * tensorflow]


def environment_name(lists: Sequence[Path]) -> str:
    """A folder name that differs whenever a pin or the Python version does."""
    key = keyed_integer(sys.version_info[:2], *(file.read_text("utf-8") for file in lists))
    return f"{lists[-1].stem}-{key % 16**8:08x}"


def python_of(folder: str | Path) -> Path:
    return Path(folder).absolute() / "bin/python"


def build_environment(folder: Path, lists: Sequence[str | Path]) -> Path:
    """Install `lists` in a new environment at `folder`, unless one is there already."""
    if not python_of(folder).exists():
        with atomic(folder) as temporary:
            _uv("venv", "--relocatable", "--no-project", "--python", sys.executable, temporary)
            # The lists are complete, so nothing outside them is ever installed.
            _uv("pip", "sync", "--compile-bytecode", "--python", python_of(temporary), *lists)
    return folder


def _uv(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "uv", "--quiet", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        cause = " ".join(done.stderr.split())
        raise ResidueError(f"cannot build TextAttack's environment: {cause}")
