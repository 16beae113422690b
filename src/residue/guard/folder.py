"""A guard's folder. It is written whole, and refused if anything in it has changed since."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field
from safetensors import SafetensorError

from residue.core.atomic import atomic
from residue.core.errors import ResidueError, first_line
from residue.core.settings import Settings
from residue.core.storage import VERSION_KEY, JsonFormat
from residue.detectors.deep_residue import DeepResidue
from residue.detectors.second_look.detector import SecondLook
from residue.guard.format_2 import SecondLookOfFormat2

FORMAT = JsonFormat("guards", 3)  # Format 1 has no digest, and its detector is deep_residue.
KINDS: dict[str, type[SecondLook | DeepResidue]] = {
    "second_look": SecondLook,
    "second_look_of_format_2": SecondLookOfFormat2,
    "deep_residue": DeepResidue,
}
CARD, DETECTOR = "guard.json", "detector"
SETTINGS, STATE = f"{DETECTOR}/settings.json", f"{DETECTOR}/state.safetensors"
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-20, 1e6  # Far outside what training gives.
FAULTS = (ResidueError, SafetensorError, FileNotFoundError, ValueError, TypeError, AttributeError)


class Card(Settings):
    """The content of `guard.json`, beside its format and digest."""

    model: str  # A hub name, an absolute path, or empty for a loaded model that has neither.
    model_digest: str
    model_logits: list[float]
    classes: list[str]  # As the labels that it was fitted from spell them.
    threshold: float
    false_alarms: float = Field(gt=0, lt=1)
    measured: dict[str, Any]  # What `residue fit` printed. Only people read it.
    detector: Literal["second_look", "second_look_of_format_2", "deep_residue"] = "deep_residue"
    held_out_scores: list[float] = Field([])  # In order, from which any threshold can be set.
    max_tokens: int = Field(0, ge=0)  # If it was fitted for a pipeline with a limit of its own.
    language_digest: str = ""  # If the detector has a language model.


def check_replaceable(folder: Path) -> None:
    """Saving a guard replaces its whole folder."""
    if folder.resolve() == Path.cwd():
        raise ResidueError(f"{folder} is the working folder: name a new one, such as guard")
    files = (one for one in folder.rglob("*") if not one.is_dir() and one.name != ".DS_Store")
    names = (one.relative_to(folder).as_posix() for one in files)
    if folder.is_file() or any(name not in (CARD, SETTINGS, STATE) for name in names):
        raise ResidueError(f"{folder} holds something besides a guard: name a new folder")


def check_outside(path: Path, *guards: Path) -> None:
    """For a file that holds users' texts. `guards` are folders that are yet to be saved."""
    named = {one.resolve() for one in guards}
    if any(one in named or (one / SETTINGS).is_file() for one in path.resolve().parents):
        raise ResidueError(f"{path} is inside the guard, which must hold none of your texts")


def save_guard(folder: Path, card: Card, detector: SecondLook | DeepResidue) -> None:
    check_replaceable(folder)
    with atomic(folder) as temporary:
        detector.save(temporary / DETECTOR)
        content = card.model_dump()
        FORMAT.write(temporary / CARD, {**content, "digest": _digest(temporary, content)})


def read_guard(folder: Path) -> tuple[Card, SecondLook | DeepResidue]:
    if not (folder / CARD).is_file():
        raise ResidueError(f"{folder} is not a guard: it has no {CARD}. `residue fit` makes one")
    try:
        content = json.loads((folder / CARD).read_bytes())
        if (version := int(content.pop(VERSION_KEY, None))) <= FORMAT.version:
            return _read(folder, content, version)
    except FAULTS as error:
        raise damaged(folder, first_line(error)) from None
    raise ResidueError(
        f"the guard {folder} has format {version}, and this release reads up to "
        f"{FORMAT.version}: upgrade Residue"
    )


def damaged(folder: str | Path, cause: str) -> ResidueError:
    return ResidueError(f"the guard {folder} is damaged ({cause}): restore it, or fit a new one")


def _read(
    folder: Path, content: dict[str, Any], version: int
) -> tuple[Card, SecondLook | DeepResidue]:
    if version != 1 and content.pop("digest", None) != _digest(folder, content):
        raise ValueError("its files have changed since it was fitted")
    if version == 2 and content.get("detector") == "second_look":
        content["detector"] = "second_look_of_format_2"
    card = Card(**content)
    detector = KINDS[card.detector].load(folder / DETECTOR)
    if version == 1:
        _check_weights(detector.state)
    return card, detector


def _digest(folder: Path, card: dict[str, Any]) -> str:
    """JSON counts by its values, so that a checkout which changes line ends does no harm."""
    values = [card, json.loads((folder / SETTINGS).read_bytes())]
    state = (folder / STATE).read_bytes()
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode() + state).hexdigest()


def _check_weights(state: dict[str, np.ndarray]) -> None:
    """Overwritten bytes read as numbers of any size, or as one number over and over."""
    for name in ("hidden.weight", "hidden.bias", "out.weight", "out.bias"):
        if name not in state or state[name].dtype != np.float32:
            raise ValueError(f"it has no {name}")
        sizes = np.abs(state[name]).ravel()
        in_range = ((sizes > SMALLEST_WEIGHT) & (sizes < LARGEST_WEIGHT)).all()
        if not in_range or ((sizes[2:] == sizes[1:-1]) & (sizes[2:] == sizes[:-2])).any():
            raise ValueError(f"{name} has values that no fit gives")
