"""Detectors that run a model at several settings, of which fitting chooses one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from residue.detectors.base import FittingData, MeasuredDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments
from residue.stats.roc import best_column
from residue.victims.outputs import Outputs


class TunedDetector(MeasuredDetector):
    """Its measures have a column for each setting. Once it is fitted, only one of them counts."""

    @property
    def columns(self) -> range:
        raise NotImplementedError

    @property
    def choice(self) -> int:
        return int(self.state["choice"][0])

    def measure_at(
        self, inputs: Sequence[Any], instruments: Instruments, columns: Sequence[int]
    ) -> np.ndarray:
        """[inputs, columns]"""
        raise NotImplementedError

    def measure(self, inputs: Sequence[Any], instruments: Instruments) -> np.ndarray:
        return self.measure_at(inputs, instruments, self.columns)

    def fit(self, data: FittingData) -> None:
        inputs, attacked = data.labelled()
        self.state["choice"] = np.array([best_column(inputs.measures, attacked)])

    def score(self, inputs: Features) -> np.ndarray:
        return inputs.measures[:, self.choice]

    def screen(
        self, texts: Sequence[str], instruments: Instruments, outputs: Outputs | None = None
    ) -> np.ndarray:
        """`measure_at` makes the prediction itself."""
        return self.measure_at(texts, instruments, [self.choice])[:, 0]
