"""Someone else's TextAttack CSV log as an attack. Our victim judges its texts afresh."""

from pydantic import field_validator

from residue.attacks.base import Attack
from residue.core.names import canonical_path


class TextAttackLog(Attack):
    source = "log"
    needs_classes = True

    path: str
    train_path: str | None = None
    encoding: str | None = None

    @field_validator("path", "train_path")
    @classmethod
    def _exists(cls, path: str | None) -> str | None:
        if path is None:
            return None
        if not canonical_path(path).is_file():
            raise ValueError("should be a file that exists")
        return str(canonical_path(path))

    @property
    def variant(self) -> str:
        return "imported from a log, with its own originals"
