"""Fit a detector on training inputs as its kind asks, and keep the fit for later jobs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from residue.attacks.base import Guide
from residue.core.atomic import atomic
from residue.core.progress import Progress
from residue.core.storage import ArrayFormat, JsonFormat
from residue.detectors.base import CannotFit, DensityDetector, Detector, FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.mix import Mix
from residue.stats.bootstrap import Bootstrap
from residue.stats.roc import best_threshold
from residue.victims.outputs import Outputs

NO_FIT, NO_FIT_FILE = JsonFormat("the note of a missing fit", 1), "no_fit.json"
REFITS, REFITS_FILE = ArrayFormat("a detector's refits", 1), "refits.safetensors"
SHARED = "shared"  # In a folder of fits, the one that serves every budget and protocol.

PairsAt = Callable[[float | None], Pairs]  # From a budget.


@dataclass(frozen=True)
class Trial:
    """One attack at one budget, as a detector meets it."""

    fitting: Pairs
    scored: Pairs
    clean_train: Features
    clean_scored: Features
    seed: int


@dataclass(frozen=True)
class Fitted:
    """A fit, and those on resamples of its inputs."""

    detector: Detector
    refits: Sequence[Detector] = ()

    def score(self, inputs: Features) -> np.ndarray:
        """[fits, inputs], with the fit itself first."""
        again = [self.detector.score_each(self.refits, inputs)] if self.refits else []
        return np.vstack([self.detector.score(inputs), *again])

    def save(self, folder: Path) -> None:
        """Of a refit, only the arrays that it does not share with the fit."""
        self.detector.save(folder)
        arrays = {
            f"{number}/{name}": array
            for number, refit in enumerate(self.refits)
            for name, array in refit.state.items()
            if array is not self.detector.state.get(name)
        }
        REFITS.write(folder / REFITS_FILE, arrays)

    @staticmethod
    def load(detector: Detector, folder: Path) -> "Fitted":
        """Raises `CannotFit` if that is what fitting did."""
        _check_fitted(folder)
        fit, states = detector.load(folder), dict[int, dict[str, np.ndarray]]()
        for key, array in REFITS.read(folder / REFITS_FILE).items():
            number, _, name = key.partition("/")
            states.setdefault(int(number), dict(fit.state))[name] = array
        return Fitted(fit, [fit.with_state(states[number]) for number in sorted(states)])


@dataclass(frozen=True)
class Fit:
    """Gives a fitted copy of `detector` for each set of pairs, or raises `CannotFit`."""

    detector: Detector
    on_mix: str | Path | None = None  # The folder of the one fit that then serves every call.

    def __call__(self, data: FittingData) -> Detector:
        if self.on_mix:
            return load_mix_fit(self.detector, self.on_mix)
        fitted = self.detector.model_copy(deep=True)
        fitted.fit(data)
        return fitted

    def with_refits(self, data: FittingData, refits: int) -> Fitted:
        fitted = self(data)
        if self.on_mix or not (refits and fitted.state):
            return Fitted(fitted)
        boot = _resamples(max(refits, fitted.fewest_refits))
        return Fitted(fitted, list(fitted.fit_again(data, boot)))


@cache
def _resamples(refits: int) -> Bootstrap:
    return Bootstrap(refits, "refit")


def fit_budgets(
    fit: Fit,
    pairs_at: PairsAt,
    budgets: Sequence[float | None],
    clean: Features,
    seed: int,
    refits: int,
    folder: Path,
) -> None:
    """Save each budget's and protocol's fit with its refits, or else why there could be none."""
    is_shared = fit.on_mix or isinstance(fit.detector, DensityDetector)
    progress = Progress("budgets fitted", 1 if is_shared else len(budgets))
    with atomic(folder) as temporary:
        for budget in budgets[:1] if is_shared else budgets:
            pairs = pairs_at(budget)
            for protocol, rows in {"paper": pairs.successful, "all_attacks": pairs.changed}.items():
                place = temporary / SHARED if is_shared else at(temporary, budget, protocol)
                if place.exists():
                    continue
                try:
                    fit.detector.check_applies(pairs.attacked)
                    fit.with_refits(FittingData(pairs[rows], clean, seed), refits).save(place)
                except CannotFit as error:
                    NO_FIT.write(place / NO_FIT_FILE, {"note": str(error)})
            progress.advance()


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
    _check_fitted(folder)
    return detector.load(Path(folder))


def _check_fitted(folder: str | Path) -> None:
    if Path(folder, NO_FIT_FILE).exists():
        raise CannotFit(NO_FIT.read(Path(folder, NO_FIT_FILE))["note"])


def at(folder: str | Path, budget: float | None, protocol: str = "paper") -> Path:
    """Where the fit for a budget and a protocol is, in a folder of fits."""
    if (shared := Path(folder, SHARED)).exists():
        return shared
    name = "unlimited" if budget is None else f"{budget:g}"
    return Path(folder, name if protocol == "paper" else f"{name}-{protocol}")


def load_at(detector: Detector, folder: str | Path, budget: float | None) -> Detector | None:
    """Without its refits. None if there was nothing to fit on."""
    place = at(folder, budget)
    return detector.load(place) if place.exists() and not (place / NO_FIT_FILE).exists() else None


def load_refitted(detector: Detector, folder: str | Path, budget: float | None) -> Fitted | None:
    """The same, with its refits."""
    try:
        return Fitted.load(detector, at(folder, budget))
    except CannotFit:
        return None


def load_all(detector: Detector, folder: str | Path) -> Iterator[Detector]:
    """Every fit and refit in a folder of fits."""
    for place in filter(Path.is_dir, Path(folder).iterdir()):
        with suppress(CannotFit):
            fitted = Fitted.load(detector, place)
            yield from (fitted.detector, *fitted.refits)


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
