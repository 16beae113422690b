"""The files that a recipe reads, besides the victim."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from residue.core.errors import ResidueError
from residue.core.settings import Settings
from residue.core.storage import JsonFormat

MESSAGE = JsonFormat("a message to or from TextAttack's worker", 1)


class Files(Settings):
    wordnet: Path
    nltk_data: Path
    neighbours: Path | None = None
    encoder: Path | None = None
    language_model: Path | None = None
    cache: Path | None = None  # TextAttack's own downloads, the hub's and TensorFlow Hub's

    @classmethod
    def among(cls, paths: Mapping[str, Any]) -> Self:
        """Those of `paths` that have a field's name."""
        found = {name: paths.get(name) for name in cls.model_fields}
        return cls.model_validate({name: str(path) for name, path in found.items() if path})

    def need(self, name: str) -> Path:
        if (path := getattr(self, name)) is None:
            raise ResidueError(f"this recipe needs Files.{name}")
        return path


def read_neighbours(path: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads(path.read_text("utf-8")))
    except (OSError, TypeError, ValueError) as error:
        raise ResidueError(f"{path} is not a table of neighbours: {error}") from error
