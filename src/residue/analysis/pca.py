"""The principal directions of clean training embeddings, and Equation 11's residue plot."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import curve_point
from residue.features import Pairs


@dataclass(frozen=True)
class Components:
    mean: np.ndarray  # [width]
    directions: np.ndarray  # [width, width]: a column each, the largest variance first

    @staticmethod
    def fit(embeddings: np.ndarray) -> "Components":
        """Gives every direction even from few embeddings, which scikit-learn's PCA does not."""
        _, directions = np.linalg.eigh(np.cov(embeddings, rowvar=False, bias=True))
        return Components(embeddings.mean(0, dtype=np.float64), directions[:, ::-1].copy())

    def coordinates(self, embeddings: np.ndarray) -> np.ndarray:
        return (embeddings - self.mean) @ self.directions

    def keep(self, embeddings: np.ndarray, start: int, size: int) -> np.ndarray:
        """The centred embeddings, with all components outside a window removed."""
        window = self.directions[:, start : start + size]
        return ((embeddings - self.mean) @ window @ window.T).astype(np.float32)


def residue_curves(components: Components, pairs: Pairs, boot: Bootstrap) -> Iterator[dict]:
    """The mean size of each component, before and after the attack."""
    if not len(pairs):
        return
    for curve, side in (
        ("residue_original", pairs.originals),
        ("residue_attacked", pairs.attacked),
    ):
        sizes = np.abs(components.coordinates(side.outputs.embeddings))
        for rank, draws in enumerate(boot.mean(sizes, side.ids).T):
            yield curve_point(curve, rank, draws)
