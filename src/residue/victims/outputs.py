"""What a victim says of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from residue.core.matrix import Matrix, stack

MOST_LABELS = 52  # Labels pass through float64, which keeps so many bits.


@dataclass(frozen=True)
class Outputs:
    embeddings: Matrix  # [inputs, width]; the width is 0 if the model has no known embedding
    logits: np.ndarray  # [inputs, classes]; for a regression, one column with the score
    # Whether each logit is a yes or no of its own. A prediction or a label is then the set of
    # those that are yes, as the bits of a number. A classifier with one logit is such a model.
    multi_label: bool = False

    def __len__(self) -> int:
        return len(self.logits)

    def __getitem__(self, rows: np.ndarray | slice) -> "Outputs":
        return Outputs(self.embeddings[rows], self.logits[rows], self.multi_label)

    @staticmethod
    def join(parts: Sequence["Outputs"]) -> "Outputs":
        return Outputs(
            stack([part.embeddings for part in parts]),
            np.concatenate([part.logits for part in parts]),
            parts[0].multi_label,
        )

    @property
    def is_regression(self) -> bool:
        return self.logits.shape[1] == 1 and not self.multi_label

    @property
    def predictions(self) -> np.ndarray:
        if self.multi_label:
            return (self.logits > 0) @ (1 << np.arange(self.logits.shape[1]))
        return self.logits[:, 0] if self.is_regression else self.logits.argmax(axis=1)

    @property
    def probabilities(self) -> np.ndarray:
        """Of each class or label. One logit gives two: of no, and of yes."""
        logits = self.logits.astype(np.float64)
        if not self.multi_label:
            return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        logits = np.hstack([-logits, logits]) if logits.shape[1] == 1 else logits
        return np.exp(-np.logaddexp(0, -logits))

    def leads(self, labels: np.ndarray | float) -> np.ndarray:
        """By how many logits each other answer passes the label. Below zero, all agree with it."""
        logits, labels = self.logits.astype(np.float64), np.broadcast_to(labels, len(self))
        places = np.arange(logits.shape[1])
        if self.multi_label:
            return np.where(labels.astype(np.int64)[:, None] >> places & 1, -logits, logits)
        own = places == labels[:, None]
        return np.where(own, -np.inf, logits - logits[own][:, None])

    def loss(self, labels: np.ndarray | float) -> np.ndarray:
        """What an attack raises: the log-odds against each label, or a regression's score.

        Cross-entropy is the softplus of the log-odds, so the two order candidates alike. But
        cross-entropy rounds to zero for a confident model, and then every candidate ties.
        """
        if self.is_regression:
            return self.logits[:, 0].astype(np.float64)
        return np.logaddexp.reduce(self.leads(labels), axis=1)
