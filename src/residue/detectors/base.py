"""What a detector is."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import PrivateAttr

from residue.features import Features, Pairs
from residue.settings import Settings
from residue.storage import atomic, read_arrays, read_json, write_arrays, write_json

Need = Literal["features", "classes", "text"]

LACKING: dict[Need, str] = {
    "features": "n/a: the victim has no sentence embedding",
    "classes": "n/a: the victim predicts no classes",
    "text": "n/a: the attacked inputs are not texts",
}


class CannotFit(Exception):
    """The data does not allow a fit. The cell is left empty, with this message as its note."""


@dataclass(frozen=True)
class FittingData:
    pairs: Pairs
    clean: Features  # Clean training inputs, attacked or not.
    seed: int


class Detector(Settings):
    """Its fields are its config keys, and what it learns goes in `state`.

    The config imports every detector, so keep heavy imports inside methods.
    """

    needs: ClassVar[tuple[Need, ...]]
    # Whether to also fit it on the scored pairs, as the `in_sample` protocol.
    checked_in_sample: ClassVar[bool] = False

    _state: dict[str, np.ndarray] = PrivateAttr(default_factory=dict)

    @property
    def state(self) -> dict[str, np.ndarray]:
        return self._state

    def fit(self, data: FittingData) -> None:
        """Learn from attacks on training inputs. Some detectors have nothing to learn."""

    def score(self, inputs: Features) -> np.ndarray:
        """One number an input. Higher means attacked."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        with atomic(folder) as temporary:
            write_json(temporary / "settings.json", self.model_dump())
            write_arrays(temporary / "state.safetensors", self.state)

    @classmethod
    def load(cls, folder: Path) -> Self:
        detector = cls(**read_json(folder / "settings.json"))
        detector.state.update(read_arrays(folder / "state.safetensors"))
        return detector

    @classmethod
    def why_not_applicable(cls, attacked: Features) -> str | None:
        has = {
            "features": attacked.outputs.embeddings.shape[1] > 0,
            "classes": attacked.outputs.logits.shape[1] > 1,
            "text": attacked.rows.text.notna().all(),
        }
        return next((LACKING[need] for need in cls.needs if not has[need]), None)
