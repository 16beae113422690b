"""The word lists for `residue attack`: from `--data-dir`, or downloaded once."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from residue.core.errors import ResidueError
from residue.text import word_lists

logger = logging.getLogger("residue")


def find_neighbours(data_dir: Path | None) -> dict[str, list[str]]:
    file = _find(word_lists.NEIGHBOURS_FILE, data_dir, word_lists.download_neighbours)
    return word_lists.read_neighbours(file)


def find_nltk_data(attack: str, data_dir: Path | None) -> Path | None:
    """None if NLTK has the data in a place of its own."""
    try:
        from residue.text import grammar, inflection  # noqa: F401
    except ModuleNotFoundError as error:
        advice = "install Residue with the extra `study`"
        raise ResidueError(f"{attack} needs {error.name}: {advice}") from error
    if not (data_dir and (data_dir / word_lists.NLTK_FOLDER).exists()):
        with suppress(ResidueError):
            grammar.Grammar(None)
            return None
    return _find(word_lists.NLTK_FOLDER, data_dir, word_lists.download_nltk_data)


def _find(place: str, data_dir: Path | None, download: Callable[..., None]) -> Path:
    if data_dir and not data_dir.is_dir():
        raise ResidueError(f"--data-dir {data_dir} is not a folder")
    if data_dir and (data_dir / place).exists():
        return data_dir / place
    kept = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "residue", place)
    if not kept.exists():
        logger.info("downloading %s", kept)
        download(kept, advice="give --data-dir a folder that holds")
    return kept
