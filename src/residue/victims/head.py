"""A victim's head as plain arrays, so that analyses run it without loading the encoder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from residue.core.storage import ArrayFormat

if TYPE_CHECKING:
    from residue.victims.text.architectures import Anatomy

HEAD = ArrayFormat("a victim's head", 1)

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
    "gelu": lambda values: values * ndtr(values),
}


@dataclass(frozen=True)
class Head:
    dense_weight: np.ndarray
    dense_bias: np.ndarray
    activation: str
    out_weight: np.ndarray
    out_bias: np.ndarray

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        hidden = ACTIVATIONS[self.activation](embeddings @ self.dense_weight.T + self.dense_bias)
        return hidden @ self.out_weight.T + self.out_bias

    @staticmethod
    def of(anatomy: "Anatomy") -> "Head":
        dense, out = anatomy.head_dense, anatomy.head_out
        tensors = (dense.weight, dense.bias, out.weight, out.bias)
        first, second, third, fourth = (tensor.detach().cpu().numpy() for tensor in tensors)
        return Head(first, second, anatomy.head_activation, third, fourth)

    def save(self, path: str | Path) -> None:
        name = np.frombuffer(self.activation.encode(), np.uint8)
        HEAD.write(path, {**vars(self), "activation": name})

    @staticmethod
    def load(path: str | Path) -> "Head":
        arrays = HEAD.read(path)
        return Head(activation=arrays.pop("activation").tobytes().decode(), **arrays)
