"""The principal directions of clean training embeddings."""

from dataclasses import dataclass

import numpy as np

from residue.core.matrix import LazyMatrix, Matrix, blocks, by_block

NEGLIGIBLE = 1e-5  # Of the largest spread.


def varies(spreads: np.ndarray) -> np.ndarray:
    """A last layer's normalisation leaves a component that holds nothing but rounding errors."""
    return spreads >= NEGLIGIBLE * spreads.max()


@dataclass(frozen=True)
class Components:
    mean: np.ndarray  # [width]
    directions: np.ndarray  # [width, width]: a column each, the largest variance first

    @staticmethod
    def fit(embeddings: Matrix) -> "Components":
        """Gives every direction even from few embeddings, which scikit-learn's PCA does not."""
        mean = np.sum([block.sum(0) for _, block in blocks(embeddings)], 0) / len(embeddings)
        centred = (block - mean for _, block in blocks(embeddings))
        _, directions = np.linalg.eigh(sum(block.T @ block for block in centred))
        return Components(mean, directions[:, ::-1].copy())

    def coordinates(self, embeddings: Matrix) -> np.ndarray:
        return by_block(lambda block: (block - self.mean) @ self.directions, embeddings)

    def keep(self, embeddings: Matrix, start: int, size: int) -> LazyMatrix:
        """The centred embeddings, with all components outside a window removed."""
        window = self.directions[:, start : start + size]
        inside = by_block(lambda block: (block - self.mean) @ window, embeddings)
        return LazyMatrix(
            (len(inside), len(window)), lambda rows: (inside[rows] @ window.T).astype(np.float32)
        )
