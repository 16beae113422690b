"""What a detector is. Its kind, one of the classes here, decides the jobs that it gets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
import pandas as pd
from pydantic import PrivateAttr

from residue.core.atomic import atomic
from residue.core.errors import NOT_APPLICABLE
from residue.core.keyed import keyed_integer
from residue.core.settings import Settings
from residue.core.storage import ArrayFormat, JsonFormat
from residue.detectors.features import Features, Pairs
from residue.detectors.instruments import Instruments
from residue.stats.bootstrap import Bootstrap
from residue.victims.outputs import Outputs

SETTINGS = JsonFormat("a detector's settings", 1)
STATE = ArrayFormat("a detector's state", 1)

Need = Literal["features", "classes", "text"]

LACKING: dict[Need, str] = {
    "features": f"{NOT_APPLICABLE}: the victim has no sentence embedding",
    "classes": f"{NOT_APPLICABLE}: the victim predicts no classes",
    "text": f"{NOT_APPLICABLE}: the attacked inputs are not texts",
}


class CannotFit(Exception):
    """The data does not allow a fit. The cell is left empty, with this message as its note."""


class FittingSet(Protocol):
    """Pairs, or a mix. The length is the number of attacks."""

    def __len__(self) -> int: ...

    def labelled(self) -> tuple[Features, np.ndarray]: ...


@dataclass(frozen=True)
class FittingData:
    pairs: FittingSet
    clean: Features  # Clean training inputs, attacked or not.
    seed: int
    instruments: Instruments | None = None  # Only beside a mix.

    def labelled(self) -> tuple[Features, np.ndarray]:
        """The examples, and which of them are attacks."""
        if not len(self.pairs):
            raise CannotFit("no successful attack to fit on")
        return self.pairs.labelled()

    def resampled(self, boot: Bootstrap) -> Iterator["FittingData"]:
        """In each, a text comes as often as its weight in that resample, and the seed is new."""
        assert isinstance(self.pairs, Pairs)
        weights = [boot.weights(inputs.ids) for inputs in (self.pairs.originals, self.clean)]
        for number in range(1, boot.resamples + 1):
            pairs, clean = (np.arange(own.shape[1]).repeat(own[number]) for own in weights)
            seed = keyed_integer("refit", self.seed, number) % 2**32
            yield FittingData(self.pairs[pairs], self.clean[clean], seed)


class Detector(Settings):
    """Scored from dumped features. Its fields are its config keys, and it learns into `state`.

    The config imports every detector, so keep heavy imports inside methods.
    """

    needs: ClassVar[tuple[Need, ...]]
    fewest_refits: ClassVar[int] = 0  # For one that can afford more than the config asks for.

    _state: dict[str, np.ndarray] = PrivateAttr(default_factory=dict)

    @property
    def state(self) -> dict[str, np.ndarray]:
        return self._state

    def fit(self, data: FittingData) -> None:
        """Learn from attacks on training inputs. Some detectors have nothing to learn."""

    def score(self, inputs: Features) -> np.ndarray:
        """One number an input. Higher means attacked."""
        raise NotImplementedError

    def fit_again(self, data: FittingData, boot: Bootstrap) -> Iterator[Self]:
        """Once fitted on `data`: its refit on each resample that allows one.

        Override this and `score_each` where refits can share their work.
        """
        for resample in data.resampled(boot):
            with suppress(CannotFit):
                refit = self.with_state({})
                refit.fit(resample)
                yield refit

    def score_each(self, refits: Sequence[Self], inputs: Features) -> np.ndarray:
        """[refits, inputs]"""
        return np.stack([refit.score(inputs) for refit in refits])

    def with_state(self, state: Mapping[str, np.ndarray]) -> Self:
        """Another with the same settings."""
        other = type(self)(**self.model_dump())
        other.state.update(state)
        return other

    def side_scores(self, inputs: Features) -> dict[str, np.ndarray]:
        """Further scores, each reported as a detector of its own with its key as a suffix."""
        return {}

    def linear(self) -> tuple[np.ndarray, float] | None:
        """The weights and the bias, if `score` is linear in the sentence embedding."""
        return None

    def screen(
        self, texts: Sequence[str], instruments: Instruments, outputs: Outputs | None = None
    ) -> np.ndarray:
        """The scores of new texts, with all the work that they take beyond any given `outputs`."""
        inputs = Features(
            pd.DataFrame({"text": texts}), outputs or instruments.victim.outputs(texts)
        )
        return self.score(self.prepared(inputs, instruments))

    def prepared(self, inputs: Features, instruments: Instruments) -> Features:
        """Texts that no job has measured, with whatever `fit` and `score` need of them."""
        return inputs

    def save(self, folder: Path) -> None:
        with atomic(folder) as temporary:
            SETTINGS.write(temporary / "settings.json", self.model_dump())
            STATE.write(temporary / "state.safetensors", self.state)

    @classmethod
    def load(cls, folder: Path) -> Self:
        detector = cls(**SETTINGS.read(folder / "settings.json"))
        detector.state.update(STATE.read(folder / "state.safetensors"))
        return detector

    @classmethod
    def check_applies(cls, attacked: Features) -> None:
        has = {
            "features": attacked.outputs.embeddings.shape[1] > 0,
            "classes": not attacked.outputs.is_regression,
            "text": attacked.rows.text.notna().all(),
        }
        for need in cls.needs:
            if not has[need]:
                raise CannotFit(LACKING[need])


class DensityDetector(Detector):
    """Its `fit` reads only `data.clean`, so one fit serves every budget and protocol."""


class MeasuredDetector(Detector):
    """It runs a model on each input. What that finds is stored, so fitting loads no model."""

    @property
    def models(self) -> Mapping[str, str]:
        """The models that it needs besides the victim, by their config keys."""
        return {}

    @property
    def peers(self) -> int:
        """How many more victims it needs, each trained from another seed."""
        return 0

    def measure(self, inputs: Sequence[Any], instruments: Instruments) -> np.ndarray:
        """[inputs, values]. `fit` and `score` find them in `Features.measures`."""
        raise NotImplementedError

    def prepared(self, inputs: Features, instruments: Instruments) -> Features:
        measures = list(self.measure(inputs.texts, instruments))
        return Features(inputs.rows.assign(measures=measures), inputs.outputs)


class LearningDetector(MeasuredDetector):
    """It trains a model on its measures, and so gets all fitting texts, and not just a few."""


class TokenDetector(MeasuredDetector):
    """It reads the tokens of the prediction's own pass, and defines `screen` to do so.

    It is fitted first, on the mix and with the victim at hand. Its measure is then its score.
    """

    def measure(self, inputs: Sequence[Any], instruments: Instruments) -> np.ndarray:
        if not self.state:  # There was nothing to fit on, and the cell's note will say so.
            return np.zeros((len(inputs), 1))
        return self.screen(inputs, instruments)[:, None]

    def prepared(self, inputs: Features, instruments: Instruments) -> Features:
        return inputs

    def score(self, inputs: Features) -> np.ndarray:
        return inputs.measures[:, 0]
