"""Figure 2: what the head and the detector can do with one window of components."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from residue.core.matrix import blocks, by_block
from residue.core.progress import Progress
from residue.detectors.base import Detector, FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.residue import Residue
from residue.stats.bootstrap import Bootstrap
from residue.stats.roc import Weighted, roc_metrics
from residue.study.analysis.pca import Components
from residue.study.analysis.settings import WindowSettings
from residue.study.evaluation.estimates import Estimate, curve_point
from residue.study.evaluation.fitting import Fit, Trial
from residue.study.evaluation.impact import performance
from residue.study.evaluation.protocols import paired
from residue.study.evaluation.refitting import refitted_auroc
from residue.victims.head import Head
from residue.victims.outputs import Outputs

VALUES_TOGETHER = 2**28  # Of the windows that are fitted together: a gigabyte of coordinates.


@dataclass(frozen=True)
class Sweep:
    points: list[dict]  # Of the curves.
    estimates: list[Estimate]  # The AUROC of the first window, the last, and the best between them.


def window_starts(components: int, settings: WindowSettings) -> list[int]:
    last = max(components - settings.size, 0)
    return [*range(0, last, settings.step), last]


def sweep_windows(
    detector: Detector,
    head: Head,
    trial: Trial,
    settings: WindowSettings,
    boot: Bootstrap,
    refits: int = 0,
) -> Sweep:
    """For each window, keep only its components, run the head, and fit the detector anew."""
    components = Components.fit(trial.clean_train.outputs.embeddings)
    fitting, scored = (pairs[pairs.successful] for pairs in (trial.fitting, trial.scored))

    def windowed(inputs: Features, start: int) -> Features:
        """As the detector sees them: the centred window."""
        kept = components.keep(inputs.outputs.embeddings, start, settings.size)
        return Features(inputs.rows, replace(inputs.outputs, embeddings=kept))

    def in_window(pairs: Pairs, start: int) -> Pairs:
        return Pairs(windowed(pairs.originals, start), windowed(pairs.attacked, start))

    def refitted(start: int) -> Estimate:
        sides = in_window(fitting, start), in_window(scored, start)
        return refitted_auroc(detector, *sides, trial.seed, boot, refits)

    def through_head(inputs: Features) -> Features:
        """The head needs the mean added back."""
        kept = inputs.outputs.embeddings
        logits = by_block(lambda block: head((block + components.mean).astype(np.float32)), kept)
        return Features(inputs.rows, Outputs(kept, logits))

    def fits() -> Iterator[tuple[Detector, np.ndarray]]:
        """Each window's, with its scores of the fitting examples."""
        if isinstance(detector, Residue):
            yield from _fit_together(detector, components, fitting, starts, settings, trial.seed)
            return
        for start in starts:
            pairs = in_window(fitting, start)
            fitted = Fit(detector)(FittingData(pairs, pairs.originals, trial.seed))
            yield fitted, fitted.score(pairs.labelled()[0])

    starts = window_starts(components.directions.shape[1], settings)
    progress, each_fit = Progress("windows", len(starts)), fits()
    points: list[dict] = []
    fitting_aurocs: dict[int, float] = {}
    for start in starts:
        estimates = [performance(through_head(windowed(trial.clean_scored, start)), boot)]
        if len(fitting) and len(scored):
            fitted, scores = next(each_fit)
            of_originals, of_attacks = map(Weighted.once, np.split(scores, 2))
            fitting_aurocs[start] = roc_metrics(of_attacks, of_originals)["auroc"][0]
            attacked = fitted.score(windowed(scored.attacked, start))
            originals = fitted.score(windowed(scored.originals, start))
            found = {
                one.metric: one for one in paired(attacked, originals, scored.originals.ids, boot)
            }
            estimates += [found["best_f1"], found["auroc"]]
        points += [
            curve_point(f"window_{one.metric}", start, one.draws, one.metric, one.n)
            for one in estimates
        ]
        progress.advance()
    found_best = _ends_and_best(refitted, fitting_aurocs)
    return Sweep(points, [one.noting(components.note) for one in found_best])


def _fit_together(
    detector: Residue,
    components: Components,
    fitting: Pairs,
    starts: list[int],
    settings: WindowSettings,
    seed: int,
) -> Iterator[tuple[Detector, np.ndarray]]:
    """The same fits as one by one, from each window's few coordinates."""
    inputs, attacked = fitting.labelled()
    together = max(1, VALUES_TOGETHER // (len(inputs) * settings.size))
    for first in range(0, len(starts), together):
        some = starts[first : first + together]
        bases = np.stack([components.directions.T[at : at + settings.size] for at in some])
        coordinates = np.empty((len(inputs), *bases.shape[:2]), np.float32)
        for rows, block in blocks(inputs.outputs.embeddings):
            coordinates[rows] = np.tensordot(block - components.mean, bases, (1, 2))
        for number, fitted in enumerate(detector.fit_within(coordinates, bases, attacked, seed)):
            weight, bias = fitted.linear()
            yield fitted, coordinates[:, number] @ (bases[number] @ weight) + bias


def _ends_and_best(
    auroc: Callable[[int], Estimate], fitting_aurocs: dict[int, float]
) -> list[Estimate]:
    """The best window is chosen on the fitting pairs, and never on the scored ones."""
    names = [f"window_auroc_{place}" for place in ("first", "best", "last")]
    if len(fitting_aurocs) < 3:
        note = (
            "the sweep has fewer than three windows" if fitting_aurocs else "no successful attack"
        )
        return [Estimate(name, note=note) for name in names]
    first, *between, last = fitting_aurocs
    best = max(between, key=fitting_aurocs.__getitem__)
    chosen = zip(names, (first, best, last), strict=True)
    return [
        *(replace(auroc(start), metric=name) for name, start in chosen),
        Estimate("window_best_start", np.array([best])),
    ]
