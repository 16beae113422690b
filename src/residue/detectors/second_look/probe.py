"""The small network that gives each word the log-odds that an attacker put it there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, linear

from residue.detectors.second_look.first_pass import FACTS
from residue.detectors.token_probe import Schedule, TokenProbe, train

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


def train_word_probe(
    values: Sequence[Tensor], edited: Sequence[np.ndarray], hidden: int, epochs: int, seed: int
) -> WordProbe:
    """From each text's words, and which of them were put there."""
    draw = np.random.default_rng(seed)
    kept = [own | (draw.random(len(own)) < KEPT_SHARE) for own in edited]
    points = torch.cat([own[rows] for own, rows in zip(values, kept, strict=True)]).float()
    targets = torch.from_numpy(np.concatenate(list(map(np.compress, kept, edited)))).float()
    mean, scale = points.mean(0), points.std(0) + 1e-3
    scale[-FACTS:] = scale[-FACTS:].clamp_min(0.1) / FACT_SCALE
    points.sub_(mean).div_(scale)

    def loss(probe: TokenProbe) -> Tensor:
        rows = torch.randint(len(points), (BATCH_WORDS,))
        return binary_cross_entropy_with_logits(probe.odds(points[rows], DROPOUT)[0], targets[rows])

    steps = max(FEWEST_STEPS, epochs * len(points) // BATCH_WORDS)
    schedule = Schedule(steps, LEARNING_RATE, WEIGHT_DECAY, warm_up=0)
    make = partial(TokenProbe, len(mean), hidden, 1)
    return WordProbe.of(train(make, loss, (mean, scale), schedule, seed))
