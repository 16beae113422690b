"""Equation 10: a linear classifier on the sentence embedding."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from residue.detectors.base import Detector, FittingData
from residue.features import Features


class Residue(Detector):
    needs = ("features",)
    checked_in_sample = True

    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 200

    def fit(self, data: FittingData) -> None:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits

        inputs, attacked = data.labelled()
        embeddings = torch.from_numpy(inputs.outputs.embeddings)
        targets = torch.from_numpy(attacked).float()
        weight = torch.zeros(embeddings.shape[1], requires_grad=True)
        bias = torch.zeros(1, requires_grad=True)
        optimizer = torch.optim.Adam([weight, bias], lr=self.learning_rate)
        random = np.random.default_rng(data.seed)
        for _ in range(self.epochs):
            for rows in torch.from_numpy(random.permutation(len(inputs))).split(self.batch_size):
                optimizer.zero_grad()
                logits = embeddings[rows] @ weight + bias
                binary_cross_entropy_with_logits(logits, targets[rows]).backward()
                optimizer.step()
        self.state.update(weight=weight.detach().numpy(), bias=bias.detach().numpy())

    def score(self, inputs: Features) -> np.ndarray:
        """The log-odds: the equation's sigmoid would round confident scores into ties."""
        embeddings = inputs.outputs.embeddings.astype(np.float64)
        return embeddings @ self.state["weight"] + self.state["bias"]
