"""What a detector is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PrivateAttr

from residue.core.atomic import atomic
from residue.core.errors import NOT_APPLICABLE
from residue.core.settings import Settings
from residue.core.storage import read_arrays, read_json, write_arrays, write_json
from residue.detectors.features import Features, Pairs
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from residue.detectors.instruments import Instruments
    from residue.detectors.mix import Mix

Need = Literal["features", "classes", "text"]

LACKING: dict[Need, str] = {
    "features": f"{NOT_APPLICABLE}: the victim has no sentence embedding",
    "classes": f"{NOT_APPLICABLE}: the victim predicts no classes",
    "text": f"{NOT_APPLICABLE}: the attacked inputs are not texts",
}


class CannotFit(Exception):
    """The data does not allow a fit. The cell is left empty, with this message as its note."""


@dataclass(frozen=True)
class FittingData:
    pairs: "Pairs | Mix"
    clean: Features  # Clean training inputs, attacked or not.
    seed: int
    instruments: "Instruments | None" = None  # Only beside a mix.

    def labelled(self) -> tuple[Features, np.ndarray]:
        """The examples, and which of them are attacks."""
        if not len(self.pairs):
            raise CannotFit("no successful attack to fit on")
        return self.pairs.labelled()


class Detector(Settings):
    """Its fields are its config keys, and what it learns goes in `state`.

    The config imports every detector, so keep heavy imports inside methods.
    """

    needs: ClassVar[tuple[Need, ...]]
    # Whether to also fit it on the scored pairs, as the `in_sample` protocol.
    checked_in_sample: ClassVar[bool] = False
    # Whether `_avoiding` attacks know of it. Its fit then gets a `threshold` in its state.
    is_avoided: ClassVar[bool] = False
    # Whether it runs a model. It does so in `measure`, once an input, and at few budgets.
    costly: ClassVar[bool] = False
    # Whether it reads the tokens of the prediction's own pass. It is then fitted on the mix, with
    # the victim at hand, and `measure` may use what it learned.
    probes_tokens: ClassVar[bool] = False
    # If not, one fit on the clean inputs serves every budget.
    sees_attacks: ClassVar[bool] = True

    _state: dict[str, np.ndarray] = PrivateAttr(default_factory=dict)

    @property
    def state(self) -> dict[str, np.ndarray]:
        return self._state

    @property
    def takes_one_pass(self) -> bool:
        return self.probes_tokens or not self.costly

    @property
    def models(self) -> dict[str, str]:
        """The models that it needs besides the victim, by their config keys."""
        return {}

    @property
    def peers(self) -> int:
        """How many more victims it needs, each trained from another seed."""
        return 0

    def measure(self, inputs: Sequence[Any], instruments: "Instruments") -> np.ndarray:
        """A costly detector's model calls, [inputs, values]. They return as `Features.measures`."""
        raise NotImplementedError

    def fit(self, data: FittingData) -> None:
        """Learn from attacks on training inputs. Some detectors have nothing to learn."""

    def score(self, inputs: Features) -> np.ndarray:
        """One number an input. Higher means attacked."""
        raise NotImplementedError

    def screen(
        self, texts: Sequence[str], instruments: "Instruments", outputs: Outputs | None = None
    ) -> np.ndarray:
        """The scores of new texts, with all the work that they take beyond any given `outputs`."""
        rows = pd.DataFrame({"text": texts})
        if self.costly:
            rows["measures"] = list(self.measure(texts, instruments))
        return self.score(Features(rows, outputs or instruments.victim.outputs(texts)))

    def side_scores(self, inputs: Features) -> dict[str, np.ndarray]:
        """Further scores, each reported as a detector of its own with its key as a suffix."""
        return {}

    def flags(self, outputs: Outputs) -> np.ndarray:
        """For a detector that needs only the victim's outputs: which reach its threshold."""
        return self.score(Features(pd.DataFrame(), outputs)) >= self.state["threshold"]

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
    def load_at(cls, folder: str | Path, budget: float | None) -> Self | None:
        """From a folder with one fit for each budget. None if there was nothing to fit on."""
        fitted = Path(folder, budget_folder(budget))
        return cls.load(fitted) if fitted.exists() else None

    @classmethod
    def why_not_applicable(cls, attacked: Features) -> str | None:
        has = {
            "features": attacked.outputs.embeddings.shape[1] > 0,
            "classes": not attacked.outputs.is_regression,
            "text": attacked.rows.text.notna().all(),
        }
        return next((LACKING[need] for need in cls.needs if not has[need]), None)


def budget_folder(budget: float | None) -> str:
    return "unlimited" if budget is None else f"{budget:g}"
