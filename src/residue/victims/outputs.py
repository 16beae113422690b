"""What a victim says of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from residue.core.matrix import Matrix, stack


@dataclass(frozen=True)
class Outputs:
    embeddings: Matrix  # [inputs, width]; the width is 0 if the model has no known embedding
    logits: np.ndarray  # [inputs, classes]; for a regression, one column with the score

    def __len__(self) -> int:
        return len(self.logits)

    def __getitem__(self, rows: np.ndarray | slice) -> "Outputs":
        return Outputs(self.embeddings[rows], self.logits[rows])

    @staticmethod
    def join(parts: Sequence["Outputs"]) -> "Outputs":
        return Outputs(
            stack([part.embeddings for part in parts]),
            np.concatenate([part.logits for part in parts]),
        )

    @property
    def is_regression(self) -> bool:
        return self.logits.shape[1] == 1

    @property
    def predictions(self) -> np.ndarray:
        return self.logits[:, 0] if self.is_regression else self.logits.argmax(axis=1)

    def loss(self, labels: np.ndarray | float) -> np.ndarray:
        """What an attack raises: the log-odds against each label, or a regression's score.

        Cross-entropy is the softplus of the log-odds, so the two order candidates alike. But
        cross-entropy rounds to zero for a confident model, and then every candidate ties.
        """
        logits = self.logits.astype(np.float64)
        if self.is_regression:
            return logits[:, 0]
        own = np.arange(logits.shape[1]) == np.broadcast_to(labels, len(self))[:, None]
        return np.logaddexp.reduce(np.where(own, -np.inf, logits), axis=1) - logits[own]
