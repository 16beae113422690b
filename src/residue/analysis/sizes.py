"""Tables 6 and A.3: how large an attack is at the embedding layer, and in the residue plot."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from residue.analysis.pca import Components
from residue.attacks.edits import Edit
from residue.evaluation.bootstrap import Bootstrap, ratio
from residue.evaluation.estimates import Estimate
from residue.evaluation.protocols import NO_SUCCESS
from residue.features import Pairs

if TYPE_CHECKING:
    from residue.victims.embedded import EmbeddedVictim

ERRORS = ("l2_error", "linf_error", "l2_error_aligned", "linf_error_aligned")
# Directions with less than this share of the largest spread hold only float32's rounding.
NEGLIGIBLE = 1e-5


def attack_sizes(
    victim: "EmbeddedVictim", components: Components, pairs: Pairs, boot: Bootstrap
) -> Iterator[Estimate]:
    """Over the successful pairs."""
    pairs = pairs[pairs.successful]
    if not len(pairs):
        names = ["n_sigma", *(name + end for name in ERRORS for end in ("", "_sd"))]
        yield from (Estimate(name, n=0, note=NO_SUCCESS) for name in names)
        return
    yield Estimate("n_sigma", n_sigma(components, pairs, boot), len(pairs))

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
    means, spreads = _mean_and_spread(errors, pairs, boot)
    for name, mean, spread in zip(ERRORS, means.T, spreads.T, strict=True):
        yield Estimate(name, mean, len(pairs))
        yield Estimate(f"{name}_sd", spread, len(pairs))


def n_sigma(components: Components, pairs: Pairs, boot: Bootstrap) -> np.ndarray:
    """Equation 12: the mean gap between the residue plot's lines, in the originals' spreads."""
    before, after = (
        np.abs(components.coordinates(side.outputs.embeddings))
        for side in (pairs.originals, pairs.attacked)
    )
    mean, spread = _mean_and_spread(before, pairs, boot)
    gaps = np.abs(boot.mean(after, pairs.originals.ids) - mean)
    real = spread[0] >= NEGLIGIBLE * spread[0].max()
    return ratio(gaps, spread)[:, real].mean(1)


def word_errors(
    victim: "EmbeddedVictim", original: str, attacked: str, edits: Sequence[Edit]
) -> list[float]:
    """The l2 and l-infinity errors position by position, as the authors take them, and by word.

    By position, a word that splits into more pieces shifts all that follow. By word, only the
    edited ones count, each as the mean of its pieces, and an inserted one is set against zero.
    """
    length = max(len(victim.embed(text)[0]) for text in (original, attacked))
    (old_spans, old), (new_spans, new) = (
        victim.embed(text, length) for text in (original, attacked)
    )
    by_word, shift = [np.zeros(old.shape[1])], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        start = edit.start + shift
        before = _mean_between(old_spans, old, edit.start, edit.end)
        by_word.append(_mean_between(new_spans, new, start, start + len(edit.new)) - before)
        shift += len(edit.new) - (edit.end - edit.start)
    differences = ((new - old).ravel(), np.concatenate(by_word))
    return [float(np.linalg.norm(one, order)) for one in differences for order in (2, np.inf)]


def _mean_between(spans: np.ndarray, vectors: np.ndarray, start: int, end: int) -> np.ndarray:
    inside = np.flatnonzero(np.minimum(spans[:, 1], end) > np.maximum(spans[:, 0], start))
    return vectors[inside].sum(0) / max(len(inside), 1)


def _mean_and_spread(
    values: np.ndarray, pairs: Pairs, boot: Bootstrap
) -> tuple[np.ndarray, np.ndarray]:
    mean, squares = (boot.mean(one, pairs.originals.ids) for one in (values, values**2))
    return mean, np.sqrt((squares - mean**2).clip(0))
