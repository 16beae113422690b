"""A fitted guard, as a program of the user's meets it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from residue.core.errors import ResidueError
from residue.guard.folder import damaged, read_guard
from residue.guard.identity import is_same
from residue.guard.verdicts import Judge, Verdict
from residue.tables.source import MAX_CHARACTERS


class Guard:
    """Any number of threads may share one."""

    def __init__(self, judge: Judge, false_alarms: float) -> None:
        self._judge, self._false_alarms = judge, false_alarms

    @classmethod
    def load(
        cls, path: str | Path, model: str | Path | None = None, device: str = "auto"
    ) -> "Guard":
        """`model` says where the guard's own model is now, if it has moved."""
        card, detector = read_guard(Path(path).expanduser())

        from residue.victims.own_model import locate_model
        from residue.victims.text import TextVictim

        name = str(model or card.model)
        if not model and Path(name).is_absolute() and not Path(name).exists():
            raise ResidueError(f"the model of {path} is no longer at {name}: name it with --model")
        victim = TextVictim.load(locate_model(name), device, "float32")
        if not is_same(victim, card.model_digest, card.model_logits):
            raise ResidueError(
                f"the guard {path} was fitted for another model: the weights or settings of "
                f"{name} are not those that {card.model} had then. Name that model with --model, "
                "or fit a new guard"
            )
        if not np.array_equal(detector.state.get("layers", []), detector.choose_layers(victim)):
            raise damaged(path, "it reads other layers than it was fitted on")
        return cls(Judge(victim, detector, card.classes, card.threshold), card.false_alarms)

    @property
    def threshold(self) -> float:
        """Higher scores are flagged."""
        return self._judge.threshold

    @property
    def false_alarms(self) -> float:
        """The rate that the threshold was set for."""
        return self._false_alarms

    def scan(self, texts: Iterable[str]) -> list[Verdict]:
        """One verdict a text, in order. A text over the model's limit is read whole, in windows."""
        if isinstance(texts, str):
            raise ResidueError("scan takes a list of texts: for one text, call scan([text])")
        if hasattr(texts, "columns") or isinstance(texts, Mapping):
            raise ResidueError("scan takes a list of texts: give it one column, as table['text']")
        return self._judge.verdicts([_checked(text, place) for place, text in enumerate(texts)])


def _checked(text: object, place: int) -> str:
    if not isinstance(text, str):
        raise ResidueError(f"texts[{place}] is a {type(text).__name__}, not a string")
    if len(text) > MAX_CHARACTERS:
        raise ResidueError(f"texts[{place}] is over the limit of {MAX_CHARACTERS:,} characters")
    try:
        text.encode()
    except UnicodeError:
        raise ResidueError(f"texts[{place}] holds half of a character (a surrogate)") from None
    return text
