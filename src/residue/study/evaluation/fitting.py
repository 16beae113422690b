"""Fit a detector as its kind asks, and keep the fit for later jobs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from residue.attacks.base import Guide
from residue.core.keyed import keyed_integer
from residue.core.storage import JsonFormat
from residue.detectors.base import CannotFit, DensityDetector, Detector, FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.mix import Mix
from residue.stats.bootstrap import Bootstrap
from residue.stats.roc import best_threshold
from residue.victims.outputs import Outputs

NO_FIT, NO_FIT_FILE = JsonFormat("the note of a missing fit", 1), "no_fit.json"
MOST_REFITS = 100
_REFITS = Bootstrap(MOST_REFITS, "refit")


def fitting_data(pairs: Pairs, clean: Features, seed: int, refit: int) -> FittingData:
    """For a refit, each text comes as often as its weight in that resample, and the seed is new."""
    if not refit:
        return FittingData(pairs, clean, seed)

    def drawn(inputs: Features) -> np.ndarray:
        return np.arange(len(inputs)).repeat(_REFITS.weights(inputs.ids)[refit])

    own_seed = keyed_integer("refit", seed, refit) % 2**32
    return FittingData(pairs[drawn(pairs.originals)], clean[drawn(clean)], own_seed)


@dataclass
class Fit:
    """Gives a fitted copy of `detector` for each set of pairs, or raises `CannotFit`."""

    detector: Detector
    on_mix: str | Path | None = None  # The folder of the one fit that then serves every call.
    # A density's fit by its seed, which each refit has one of.
    _densities: dict[int, Detector] = field(default_factory=dict)

    def __call__(self, data: FittingData) -> Detector:
        if self.on_mix:
            return load_mix_fit(self.detector, self.on_mix)
        if data.seed in self._densities:
            return self._densities[data.seed]
        fitted = self.detector.model_copy(deep=True)
        fitted.fit(data)
        if isinstance(fitted, DensityDetector):
            self._densities[data.seed] = fitted
        return fitted


def fit_on_mix(detector: Detector, data: FittingData, folder: str | Path) -> None:
    """Save the fit, or else why there could be none."""
    try:
        inputs, _ = data.labelled()
        detector.check_applies(inputs)
        assert data.instruments
        detector.fit(replace(data, pairs=Mix(detector.prepared(inputs, data.instruments))))
        detector.save(Path(folder))
    except CannotFit as error:
        NO_FIT.write(Path(folder, NO_FIT_FILE), {"note": str(error)})


def load_mix_fit(detector: Detector, folder: str | Path) -> Detector:
    if Path(folder, NO_FIT_FILE).exists():
        raise CannotFit(NO_FIT.read(Path(folder, NO_FIT_FILE))["note"])
    return detector.load(Path(folder))


def at(folder: str | Path, budget: float | None, refit: int = 0) -> Path:
    """Where the fit at a budget is, or one of its refits, in a folder of fits."""
    name = "unlimited" if budget is None else f"{budget:g}"
    return Path(folder, f"{name}-refit-{refit}" if refit else name)


def load_at(
    detector: Detector, folder: str | Path, budget: float | None, refit: int = 0
) -> Detector | None:
    """None if there was nothing to fit on."""
    return detector.load(place) if (place := at(folder, budget, refit)).exists() else None


def set_threshold(fitted: Detector, data: FittingData) -> None:
    """Table 5's: that of the best F1 on the fitting pairs."""
    inputs, attacked = data.labelled()
    fitted.state["threshold"] = np.array([best_threshold(fitted.score(inputs), attacked)])


def load_flags(
    detector: Detector, folder: str | Path, budget: float | None
) -> Callable[[Outputs], np.ndarray] | None:
    """For a detector that needs only the victim's outputs: says which reach that threshold."""
    if (fitted := load_at(detector, folder, budget)) is None:
        return None
    threshold = fitted.state["threshold"]
    return lambda outputs: fitted.score(Features(pd.DataFrame(), outputs)) >= threshold


def load_guide(detector: Detector, folder: str | Path, budget: float | None) -> Guide | None:
    """The same detector, as the screen follows it."""
    if (fitted := load_at(detector, folder, budget)) is None or not (linear := fitted.linear()):
        return None
    return Guide(*linear, fitted.state["threshold"].item())
