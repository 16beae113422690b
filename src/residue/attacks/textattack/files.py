"""The files that a recipe reads, besides the victim."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from residue.core.settings import Settings
from residue.core.storage import JsonFormat

MESSAGE = JsonFormat("a message to or from TextAttack's worker", 1)


class Files(Settings):
    wordnet: Path
    nltk_data: Path
    language_model: Path | None = None
    cache: Path | None = None  # TextAttack's own downloads, the hub's and TensorFlow Hub's

    @classmethod
    def among(cls, paths: Mapping[str, Any]) -> Self:
        """Those of `paths` that have a field's name."""
        found = {name: paths.get(name) for name in cls.model_fields}
        return cls.model_validate({name: str(path) for name, path in found.items() if path})
