"""What the machine can do at best, and how much of that an attack's model calls come to."""

import time
from collections.abc import Sequence

import numpy as np
import torch

from residue.victims.fast.linear import LINEAR_MAPS
from residue.victims.text import TextVictim


def matrix_rate(device: torch.device, precision: str) -> float:
    """Operations a second, in the quickest of several large products."""
    rates, dtype = [], getattr(torch, precision)
    for rows, inputs, outputs in [(1024, 768, 3072), (2048, 2048, 2048), (8192, 1024, 4096)]:
        weight, bias = torch.randn(outputs, inputs, device=device), torch.zeros(outputs)
        matrix = torch.randn(rows, inputs, device=device, dtype=dtype)
        ways = [lambda matrix, weight=weight.to(dtype): matrix @ weight.T]  # noqa: B008
        ways += [LINEAR_MAPS[precision](weight, bias)] if device.type == "cpu" else []
        for multiply in ways * 8:
            started = time.perf_counter()
            multiply(matrix)[0, 0].item()  # Waits for a GPU.
            rates.append(2 * rows * inputs * outputs / (time.perf_counter() - started))
    return max(rates)


def operations(victim: TextVictim, searched: Sequence[str], ranked: Sequence[str]) -> float:
    """In the encoder's matrix products, without padding, and without the work that we skip.

    A text that is `ranked` by its gradient goes through every layer forwards and backwards.
    """
    config = victim.model.config
    width, depth = config.hidden_size, config.num_hidden_layers
    inner = victim.anatomy.layers[0].expand.out_features

    def count(texts: Sequence[str]) -> tuple[float, float]:
        """For a whole layer, and for one that computes only the first token."""
        tokens = victim.count_tokens(texts) + victim.tokenizer.num_special_tokens_to_add()
        keys_and_values = 4 * width**2 * tokens
        one_token = 4 * width**2 + 4 * width * inner + 4 * width * tokens
        return np.sum(keys_and_values + tokens * one_token), np.sum(keys_and_values + one_token)

    whole, last = count(searched)
    return (
        (depth - 1) * whole
        + (last if victim.device.type == "cpu" else whole)
        + (2 * depth * count(ranked)[0])
    )
