"""The small network behind `deep_residue`. It reads each token alone, and pools the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, gelu
from torch.nn.utils.rnn import pad_sequence

from residue.progress import Progress

BATCH_TEXTS = 32
DROPOUT, WEIGHT_DECAY, WARM_UP_SHARE = 0.1, 0.1, 0.1
RARE = -3.0  # Both outputs start from these log-odds, since most tokens are no edit.


@dataclass(frozen=True)
class Examples:
    states: Sequence[Tensor]  # For each text, [tokens, width].
    edited: Sequence[Tensor]  # For each text, which tokens an attacker put there.
    attacked: Tensor  # [texts]


class TokenProbe(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(width, hidden), nn.Linear(hidden, 2)

    @classmethod
    def of(cls, state: Mapping[str, np.ndarray], device: torch.device) -> "TokenProbe":
        with torch.device("meta"):
            probe = cls(*state["hidden.weight"].shape[::-1])
        weights = {name: torch.tensor(state[name], device=device) for name in probe.state_dict()}
        probe.load_state_dict(weights, assign=True)
        return probe.eval()

    def forward(self, states: Tensor, lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """From the texts' tokens in a row, [tokens, width], to two kinds of log-odds.

        Those that each text is an attack, [texts], and that each token is an edit, [tokens].
        """
        hidden = dropout(gelu(self.hidden(states)), DROPOUT, self.training)
        edited, evidence = self.out(hidden).T
        return pad_sequence(evidence.split(list(lengths)), True, -torch.inf).logsumexp(1), edited

    def read(self, padded: Tensor, lengths: Sequence[int]) -> tuple[list[float], list[np.ndarray]]:
        """The same for a padded batch, [texts, tokens, width]."""
        states = torch.cat([own[:length] for own, length in zip(padded, lengths, strict=True)])
        scores, edited = self(states, lengths)
        return scores.tolist(), np.split(edited.cpu().numpy(), np.cumsum(lengths)[:-1])


@torch.enable_grad()
def train_probe(
    examples: Examples, hidden: int, steps: int, learning_rate: float, seed: int
) -> dict[str, np.ndarray]:
    """AdamW on the sum of both cross-entropies, on the CPU. Returns the weights."""
    torch.manual_seed(seed)
    mean, scale = _moments(examples.states)
    probe = TokenProbe(len(mean), hidden)
    nn.init.constant_(probe.out.bias, RARE)
    optimizer = torch.optim.AdamW(probe.parameters(), learning_rate, weight_decay=WEIGHT_DECAY)
    progress = Progress("steps of the probe", steps)
    for step in range(steps):
        share = min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)
        optimizer.param_groups[0]["lr"] = learning_rate * share
        rows = torch.randint(len(examples.states), (BATCH_TEXTS,)).tolist()
        states = [examples.states[row] for row in rows]
        standard = torch.cat(states).float().sub_(mean).div_(scale)
        scores, edited = probe(standard, [len(own) for own in states])
        targets = torch.cat([examples.attacked[rows], *(examples.edited[row] for row in rows)])
        loss = binary_cross_entropy_with_logits(
            torch.cat([scores, edited]), targets.float(), reduction="sum"
        )
        optimizer.zero_grad()
        (loss / BATCH_TEXTS).backward()
        optimizer.step()
        progress.advance()
    with torch.no_grad():
        # Folded into the first layer, standardising costs nothing when texts are scored.
        probe.hidden.weight /= scale
        probe.hidden.bias -= probe.hidden.weight @ mean
    return {name: weight.numpy() for name, weight in probe.state_dict().items()}


def _moments(states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    count = sum(map(len, states))
    mean = sum(own.double().sum(0) for own in states) / count
    variance = sum(((own.double() - mean) ** 2).sum(0) for own in states) / count
    return torch.as_tensor(mean).float(), torch.as_tensor(variance).sqrt().float() + 1e-3
