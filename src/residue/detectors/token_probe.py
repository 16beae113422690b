"""A small network that reads each token alone, and the loop that trains any such probe.

That of `deep_residue` has two outputs. One learns which tokens an attacker put there. The other is
told only which texts are attacks, so it also finds traces beside the edit, such as a victim that is
torn between two classes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, gelu
from torch.nn.utils.rnn import pad_sequence

from residue.core.progress import Progress

# A batch ends at either. In batches of 32, a few hundred long texts would give too few steps.
BATCH_TEXTS, BATCH_TOKENS = 32, 1024
FEWEST_STEPS = 200
DROPOUT, WEIGHT_DECAY, WARM_UP_SHARE = 0.1, 0.1, 0.1
RARE = -3.0  # Both outputs start from these log-odds, since most tokens are no edit.
TEXT_SHARE = 0.5  # The second output's weight in the score.


@dataclass(frozen=True)
class Examples:
    states: Sequence[Tensor]  # For each text, [tokens, width].
    swapped: Sequence[Tensor]  # For each text, the tokens that were put there, harmless or not.
    attacked: Sequence[bool]

    def targets(self, rows: Sequence[int], harmless_weight: float) -> tuple[Tensor, Tensor]:
        """Targets and weights, each [texts + tokens].

        A text is positive if it is an attack, and a token if an attack put it there. Harmless
        swaps, and the texts that hold them, are negatives of weight `harmless_weight`.
        """
        tokens = [self.swapped[row] for row in rows]
        attacked = torch.tensor([self.attacked[row] for row in rows])
        lengths = torch.tensor([len(own) for own in tokens])
        in_attack = torch.cat([attacked, attacked.repeat_interleave(lengths)])
        swapped = torch.cat([torch.stack([own.any() for own in tokens]) | attacked, *tokens])
        return (swapped & in_attack).float(), torch.where(swapped & ~in_attack, harmless_weight, 1)


class TokenProbe(nn.Module):
    def __init__(self, width: int, hidden: int, outputs: int = 2, device: str = "cpu") -> None:
        super().__init__()
        self.hidden = nn.Linear(width, hidden, device=device)
        self.out = nn.Linear(hidden, outputs, device=device)

    @classmethod
    def of(cls, state: Mapping[str, np.ndarray], device: torch.device) -> "TokenProbe":
        hidden, width = state["hidden.weight"].shape
        probe = cls(width, hidden, len(state["out.bias"]), "meta")
        weights = {name: torch.tensor(state[name], device=device) for name in probe.state_dict()}
        probe.load_state_dict(weights, assign=True)
        return probe.eval()

    def odds(self, states: Tensor, dropped: float = DROPOUT) -> Tensor:
        """From [tokens, width] to [outputs, tokens]."""
        return self.out(dropout(gelu(self.hidden(states)), dropped, self.training)).T

    def forward(self, states: Tensor, lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """From the texts' tokens in a row, [tokens, width], to two kinds of log-odds.

        Those that each text is an attack, [texts], and that each token is an edit, [tokens].
        """
        edited, evidence = self.odds(states)
        return _pooled(evidence, lengths), edited

    def read(self, padded: Tensor, lengths: Sequence[int]) -> tuple[list[float], list[np.ndarray]]:
        """For a padded batch, [texts, tokens, width]: the scores, and each token's log-odds."""
        states = torch.cat([own[:length] for own, length in zip(padded, lengths, strict=True)])
        attacked, edited = self(states, lengths)
        scores = _pooled(edited, lengths) + TEXT_SHARE * attacked
        return scores.tolist(), np.split(edited.cpu().numpy(), np.cumsum(lengths)[:-1])


@dataclass(frozen=True)
class Schedule:
    """Of AdamW. The rate rises for the first `warm_up` of the steps, and then falls to zero."""

    steps: int
    learning_rate: float
    weight_decay: float = WEIGHT_DECAY
    warm_up: float = WARM_UP_SHARE


@torch.enable_grad()
def train(
    make: Callable[[], TokenProbe],
    loss: Callable[[TokenProbe], Tensor],
    moments: tuple[Tensor, Tensor],
    schedule: Schedule,
    seed: int,
) -> dict[str, np.ndarray]:
    """On the CPU, and apart from PyTorch's own seed. Returns the weights.

    `loss` draws a batch, and standardises it by `moments`: the mean and the scale.
    """
    (mean, scale), steps = moments, schedule.steps
    progress = Progress("steps of the probe", steps)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        probe = make()
        optimizer = torch.optim.AdamW(probe.parameters(), weight_decay=schedule.weight_decay)
        for step in range(steps):
            share = min((step + 1) / max(1, schedule.warm_up * steps), 1 - step / steps)
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * share
            optimizer.zero_grad()
            loss(probe).backward()
            optimizer.step()
            progress.advance()
    with torch.no_grad():
        # Folded into the first layer, standardising costs nothing when texts are scored.
        probe.hidden.bias.sub_(probe.hidden.weight.div_(scale) @ mean)
    return {name: weight.numpy() for name, weight in probe.state_dict().items()}


def train_probe(
    examples: Examples,
    seed: int,
    *,
    hidden: int,
    epochs: int,
    learning_rate: float,
    harmless_weight: float,
) -> dict[str, np.ndarray]:
    """That of `deep_residue`, on the sum of both cross-entropies."""
    mean, scale = _moments(examples.states)
    count, tokens = len(examples.states), sum(map(len, examples.states))
    size = min(BATCH_TEXTS, max(1, BATCH_TOKENS * count // tokens))

    def make() -> TokenProbe:
        probe = TokenProbe(len(mean), hidden)
        nn.init.constant_(probe.out.bias, RARE)
        return probe

    def loss(probe: TokenProbe) -> Tensor:
        rows = torch.randint(count, (size,)).tolist()
        states = [examples.states[row] for row in rows]
        standard = torch.cat(states).float().sub_(mean).div_(scale)
        odds = torch.cat(probe(standard, [len(own) for own in states]))
        targets, weights = examples.targets(rows, harmless_weight)
        return binary_cross_entropy_with_logits(odds, targets, weights, reduction="sum") / size

    schedule = Schedule(max(FEWEST_STEPS, epochs * count // size), learning_rate)
    return train(make, loss, (mean, scale), schedule, seed)


def _pooled(odds: Tensor, lengths: Sequence[int]) -> Tensor:
    """A soft maximum over each text's tokens."""
    return pad_sequence(list(odds.split(list(lengths))), True, -torch.inf).logsumexp(1)


def _moments(states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    count = sum(map(len, states))
    mean = sum(own.double().sum(0) for own in states) / count
    variance = sum(((own.double() - mean) ** 2).sum(0) for own in states) / count
    return torch.as_tensor(mean).float(), torch.as_tensor(variance).sqrt().float() + 1e-3
