"""The small network that gives each word the log-odds that an attacker put it there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, linear

from residue.detectors.second_look.first_pass import FACTS

BATCH_WORDS, FEWEST_STEPS = 128, 150
DROPOUT, LEARNING_RATE, WEIGHT_DECAY = 0.2, 1e-3, 0.3
KEPT_SHARE = 0.3  # Of the words that no one put there. They are most, and much alike.
FACT_SCALE = 4  # A dozen facts would be lost among thousands of states.
NAMES = ("hidden.weight", "hidden.bias", "out.weight", "out.bias")


@dataclass(frozen=True)
class WordProbe:
    weights: tuple[Tensor, ...]  # In the order of `NAMES`.

    def __call__(self, values: Tensor) -> np.ndarray:
        hidden = gelu(linear(values.float(), *self.weights[:2]))
        return linear(hidden, *self.weights[2:])[:, 0].numpy()

    @staticmethod
    def of(state: Mapping[str, np.ndarray]) -> "WordProbe":
        return WordProbe(tuple(torch.tensor(state[name]) for name in NAMES))

    @property
    def state(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in zip(NAMES, self.weights, strict=True)}

    @staticmethod
    def mean(probes: Sequence["WordProbe"]) -> "WordProbe":
        """One wider probe, whose output is the mean of theirs."""
        first, second, third, fourth = zip(*(probe.weights for probe in probes), strict=True)
        outs = torch.cat(third, 1) / len(probes), torch.stack(fourth).mean(0)
        return WordProbe((torch.cat(first), torch.cat(second), *outs))


@torch.enable_grad()
def train_probe(
    values: Sequence[Tensor], edited: Sequence[np.ndarray], hidden: int, epochs: int, seed: int
) -> WordProbe:
    """From each text's words, and which of them were put there. It leaves PyTorch's seed alone."""
    draw = np.random.default_rng(seed)
    kept = [own | (draw.random(len(own)) < KEPT_SHARE) for own in edited]
    points = torch.cat([own[rows] for own, rows in zip(values, kept, strict=True)]).float()
    targets = torch.from_numpy(np.concatenate(list(map(np.compress, kept, edited)))).float()
    mean, scale = points.mean(0), points.std(0) + 1e-3
    scale[-FACTS:] = scale[-FACTS:].clamp_min(0.1) / FACT_SCALE
    points.sub_(mean).div_(scale)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        first, last = nn.Linear(len(mean), hidden), nn.Linear(hidden, 1)
        network = nn.Sequential(first, nn.GELU(), nn.Dropout(DROPOUT), last)
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        steps = max(FEWEST_STEPS, epochs * len(points) // BATCH_WORDS)
        for step in range(steps):
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
            rows = torch.randint(len(points), (BATCH_WORDS,))
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(network(points[rows])[:, 0], targets[rows]).backward()
            optimizer.step()
    # Folded into the first layer, standardising costs nothing when texts are scored.
    weight = first.weight.detach() / scale
    return WordProbe(
        (weight, first.bias.detach() - weight @ mean, last.weight.detach(), last.bias.detach())
    )
