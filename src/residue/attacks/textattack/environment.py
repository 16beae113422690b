"""Build TextAttack's environment from pinned lists, with uv."""

import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer

# The pins that only PyTorch's default build needs. The Makefile has the same pattern.
CUDA_PINS = re.compile(r"^(nvidia-|cuda-|triton).*\n", re.MULTILINE)


def pinned_lists(envs: Path, tensorflow: bool = False) -> list[Path]:
    return [envs / "textattack.txt", *[envs / "tensorflow.txt"] * tensorflow]


def environment_name(lists: Sequence[Path]) -> str:
    """A folder name that differs whenever a pin, Python's version or PyTorch's build does."""
    pins = (file.read_text("utf-8") for file in lists)
    key = keyed_integer(sys.version_info[:2], *pins, *_torch_build())
    return f"{lists[-1].stem}-{key % 16**8:08x}"


def python_of(folder: str | Path) -> Path:
    return Path(folder).absolute() / "bin/python"


def build_environment(folder: Path, lists: Sequence[str | Path]) -> Path:
    """Install `lists` in a new environment at `folder`, unless one is there already."""
    if not python_of(folder).exists():
        with atomic(folder) as temporary:
            _uv("venv", "--relocatable", "--no-project", "--python", sys.executable, temporary)
            pins = "".join(Path(file).read_text("utf-8") + "\n" for file in lists)
            # The lists are complete, but another build of PyTorch brings its own CUDA, or none.
            build = _torch_build()
            install = ("pip", "install", "--python", python_of(temporary))
            _uv(*install, *build, "-r", "-", given=CUDA_PINS.sub("", pins) if build else pins)
    return folder


def _torch_build() -> list[str]:
    """uv's options for the build of PyTorch that Residue itself runs on: none for the default."""
    found = re.search(r"\+(cpu|cu\d+|rocm[\d.]+)$", metadata.version("torch"))
    return ["--torch-backend", found[1]] if found else []


def _uv(*arguments: str | Path, given: str = "") -> None:
    command = [sys.executable, "-m", "uv", "--quiet", *arguments]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        cause = " ".join(done.stderr.split())
        raise ResidueError(f"cannot build TextAttack's environment: {cause}")
