"""Tables 6 and A.3: how large an attack is at the embedding layer, and in the residue plot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.analysis.residue_plot import n_sigma
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.protocols import NO_SUCCESS
from residue.text.edits import Edit, edited_spans

if TYPE_CHECKING:
    from residue.victims.text.embedded import EmbeddedVictim

ERRORS = ("l2_error", "linf_error", "l2_error_aligned", "linf_error_aligned")


def attack_sizes(
    victim: "EmbeddedVictim", components: Components, pairs: Pairs, boot: Bootstrap
) -> Iterator[Estimate]:
    """Over the successful pairs. For PGD, also over all that it changed, as the paper has it."""
    yield from _sizes(victim, components, pairs[pairs.successful], boot)
    if "l2" in pairs.attacked.rows:
        every = _sizes(victim, components, pairs[pairs.changed], boot)
        yield from (replace(one, protocol="all_attacks") for one in every)


def _sizes(
    victim: "EmbeddedVictim", components: Components, pairs: Pairs, boot: Bootstrap
) -> Iterator[Estimate]:
    if not len(pairs):
        names = ["n_sigma", *(name + end for name in ERRORS for end in ("", "_sd"))]
        yield from (Estimate(name, n=0, note=NO_SUCCESS) for name in names)
        return
    yield n_sigma(components, pairs, boot)

    attacked = pairs.attacked.rows
    if "l2" in attacked:  # A continuous attack moves no token, so it is aligned as it is.
        errors = attacked[["l2", "linf", "l2", "linf"]].to_numpy()
    else:
        errors = np.array(
            [
                word_errors(victim, original, text, [Edit(**edit) for edit in edits])
                for original, text, edits in zip(
                    pairs.originals.texts, attacked.text, attacked.edits, strict=True
                )
            ]
        )
    means, spreads = boot.mean_and_spread(errors, pairs.originals.ids)
    for name, mean, spread in zip(ERRORS, means.T, spreads.T, strict=True):
        yield Estimate(name, mean, len(pairs))
        yield Estimate(f"{name}_sd", spread, len(pairs))


def word_errors(
    victim: "EmbeddedVictim", original: str, attacked: str, edits: Sequence[Edit]
) -> list[float]:
    """In the order of `ERRORS`: l2 and l-infinity by position, as the authors do, then by word.

    By position, a word that splits into more pieces shifts all that follow. By word, only the
    edited ones count, each as the mean of its pieces, and an inserted one is set against zero.
    """
    length = max(len(victim.embed(text)[0]) for text in (original, attacked))
    (old_spans, old), (new_spans, new) = (
        victim.embed(text, length) for text in (original, attacked)
    )
    by_word = [np.zeros(old.shape[1])]
    replaced = sorted((edit.start, edit.end) for edit in edits)
    for before, after in zip(replaced, edited_spans(edits), strict=True):
        by_word.append(
            _mean_between(new_spans, new, *after) - _mean_between(old_spans, old, *before)
        )
    differences = ((new - old).ravel(), np.concatenate(by_word))
    return [float(np.linalg.norm(one, order)) for one in differences for order in (2, np.inf)]


def _mean_between(spans: np.ndarray, vectors: np.ndarray, start: int, end: int) -> np.ndarray:
    inside = np.flatnonzero(np.minimum(spans[:, 1], end) > np.maximum(spans[:, 0], start))
    return vectors[inside].sum(0) / max(len(inside), 1)
