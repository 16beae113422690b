"""The principal directions of clean training embeddings."""

from dataclasses import dataclass

import numpy as np

from residue.core.matrix import LazyMatrix, Matrix, blocks, by_block

NEGLIGIBLE = 1e-5  # Of the largest spread.


def varies(spreads: np.ndarray) -> np.ndarray:
    """A last layer's normalisation leaves a component that holds nothing but rounding errors."""
    return spreads > NEGLIGIBLE * spreads.max(initial=0)


@dataclass(frozen=True)
class Components:
    mean: np.ndarray  # [width]
    directions: np.ndarray  # [width, components]: a column each, the largest variance first
    note: str = ""  # For estimates, if there were too few embeddings to give every component.

    @staticmethod
    def fit(embeddings: Matrix) -> "Components":
        """Only those in which the embeddings vary, which are fewer than the embeddings.

        Any others would be arbitrary. scikit-learn's PCA needs all embeddings in memory.
        """
        count, width = embeddings.shape
        mean = np.sum([block.sum(0) for _, block in blocks(embeddings)], 0) / count
        centred = (block - mean for _, block in blocks(embeddings))
        variances, directions = np.linalg.eigh(sum(block.T @ block for block in centred))
        kept = directions[:, varies(np.sqrt(variances.clip(0)))][:, ::-1][:, : count - 1]
        note = f"{count} clean training inputs give only {kept.shape[1]} of {width} components"
        return Components(mean, kept.copy(), note if count <= width else "")

    def coordinates(self, embeddings: Matrix) -> np.ndarray:
        return by_block(lambda block: (block - self.mean) @ self.directions, embeddings)

    def keep(self, embeddings: Matrix, start: int, size: int) -> LazyMatrix:
        """The centred embeddings, with all components outside a window removed."""
        window = self.directions[:, start : start + size]
        inside = by_block(lambda block: (block - self.mean) @ window, embeddings)
        return LazyMatrix(
            (len(inside), len(window)), lambda rows: (inside[rows] @ window.T).astype(np.float32)
        )
