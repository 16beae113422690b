"""Figure 2: what the head and the detector can do with one window of components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from residue.analysis.pca import Components
from residue.analysis.settings import WindowSettings
from residue.detectors.base import Detector, FittingData
from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import curve_point
from residue.evaluation.impact import performance
from residue.evaluation.protocols import paired
from residue.evaluation.scoring import Trial
from residue.features import Features, Pairs
from residue.matrix import by_block
from residue.progress import Progress
from residue.victims.head import Head
from residue.victims.outputs import Outputs


def window_starts(width: int, settings: WindowSettings) -> list[int]:
    last = max(width - settings.size, 0)
    return [*range(0, last, settings.step), last]


def sweep_windows(
    detector: Detector, head: Head, trial: Trial, settings: WindowSettings, boot: Bootstrap
) -> Iterator[dict]:
    components = Components.fit(trial.clean_train.outputs.embeddings)
    fitting, scored = (pairs[pairs.successful] for pairs in (trial.fitting, trial.scored))

    def windowed(inputs: Features, start: int) -> Features:
        """As the detector sees them: the centred window."""
        kept = components.keep(inputs.outputs.embeddings, start, settings.size)
        return Features(inputs.rows, replace(inputs.outputs, embeddings=kept))

    def through_head(inputs: Features) -> Features:
        """The head needs the mean added back."""
        kept = inputs.outputs.embeddings
        logits = by_block(lambda block: head((block + components.mean).astype(np.float32)), kept)
        return Features(inputs.rows, Outputs(kept, logits))

    starts = window_starts(len(components.mean), settings)
    progress = Progress("windows", len(starts))
    for start in starts:
        estimates = [performance(through_head(windowed(trial.clean_scored, start)), boot)]
        if len(fitting) and len(scored):
            fitted = detector.model_copy(deep=True)
            pairs = Pairs(windowed(fitting.originals, start), windowed(fitting.attacked, start))
            fitted.fit(FittingData(pairs, pairs.originals, trial.seed))
            attacked = fitted.score(windowed(scored.attacked, start))
            originals = fitted.score(windowed(scored.originals, start))
            results = paired(attacked, originals, scored.originals.ids, boot)
            estimates += [one for one in results if one.metric in ("best_f1", "auroc")]
        yield from (curve_point(f"window_{one.metric}", start, one.draws) for one in estimates)
        progress.advance()
