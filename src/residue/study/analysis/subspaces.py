"""Claim 2b: what a probe finds in all of the central components, and in those at either end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from residue.core.matrix import by_block
from residue.detectors.features import Features, Pairs
from residue.detectors.residue_converged import ResidueConverged
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components, varies
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import Trial
from residue.study.evaluation.refitting import refitted_auroc

PROJECTIONS = 5
SPREAD_INPUTS = 2000  # Enough to tell which components vary.


def subspaces(width: int, size: int, seed: int) -> dict[str, list[np.ndarray]]:
    """Bases [components, dimensions], by name. The centre is all but the first and last `size`.

    `central` has as few dimensions as an end: they are random directions within the centre.
    """
    axes, third, random = np.eye(width), width // 3, np.random.default_rng(seed)
    centre = axes[:, size:-size]
    draws = random.normal(size=(PROJECTIONS, centre.shape[1], size))
    return {
        "first": [axes[:, :size]],
        "central": [centre @ np.linalg.qr(draw).Q for draw in draws],
        "last": [axes[:, -size:]],
        "whole_centre": [centre],
        "first_third": [axes[:, :third]],
        "middle_third": [axes[:, third : 2 * third]],
        "last_third": [axes[:, -third:]],
    }


def compare_subspaces(
    components: Components, trial: Trial, size: int, boot: Bootstrap, refits: int
) -> Iterator[Estimate]:
    """Each component is standardised, so that those of small variance are at no disadvantage."""
    clean = trial.clean_train.outputs.embeddings
    spreads = components.coordinates(clean[np.arange(len(clean))[:SPREAD_INPUTS]]).std(0)
    kept = varies(spreads)
    if kept.sum() < 3 * size:
        return
    probe = ResidueConverged()
    fitting, scored = (pairs[pairs.successful] for pairs in (trial.fitting, trial.scored))
    fitting = fitting[np.arange(min(len(fitting), probe.inputs // 2))]

    def within(pairs: Pairs, basis: np.ndarray) -> Pairs:
        mapping = components.directions[:, kept] / spreads[kept] @ basis

        def projected(side: Features) -> Features:
            embeddings = side.outputs.embeddings
            points = by_block(lambda block: (block - components.mean) @ mapping, embeddings)
            return Features(side.rows, replace(side.outputs, embeddings=points))

        return Pairs(projected(pairs.originals), projected(pairs.attacked))

    for name, bases in subspaces(int(kept.sum()), size, trial.seed).items():
        found = [
            refitted_auroc(
                probe, within(fitting, one), within(scored, one), trial.seed, boot, refits
            )
            for one in bases
        ]
        draws = np.mean([one.draws for one in found], axis=0)
        yield replace(found[0], metric=f"subspace_auroc_{name}", draws=draws).noting(
            components.note
        )
