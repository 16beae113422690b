"""Models and files, as a config names them."""

from pathlib import Path


def is_folder(model: str) -> bool:
    """Whether a model is given as a folder, and not by its name on the hub."""
    return Path(model).is_dir() or model.startswith(("/", ".", "~"))


def short_name(model: str) -> str:
    return model.rstrip("/").rpartition("/")[2]


def canonical_path(path: str | Path) -> Path:
    """One spelling, which does not depend on where the working folder is."""
    return Path(path).expanduser()
