"""Models and files, as a config names them."""

import os
from pathlib import Path


def is_folder(model: str) -> bool:
    """Whether a model is given as a folder, and not by its name on the hub."""
    return Path(model).is_dir() or model.startswith(("/", ".", "~"))


def short_name(model: str) -> str:
    return model.rstrip("/").rpartition("/")[2]


def canonical_path(path: str | Path) -> Path:
    """Relative to the working folder: Snakemake takes another spelling for another file."""
    return Path(os.path.relpath(Path(path).expanduser()))
