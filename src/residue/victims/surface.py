"""What a gradient attack sees of a victim: a batch of tensors, and the logits that they give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import softplus

from residue.core.progress import Progress
from residue.victims.batch_parts import BatchParts
from residue.victims.outputs import Outputs


@dataclass(frozen=True)
class Surface:
    rows: Sequence[int]  # The batch's places among the inputs.
    # The least and the greatest change that each value may take. For padding, both are zero.
    down: Tensor
    up: Tensor
    logits: Callable[[slice, Tensor], Tensor]  # Of some of the inputs, with this change to them.
    changed: Callable[[Tensor], list[Any]]  # The inputs with this change, as `outputs` takes them.
    batch_parts: BatchParts
    level: float = 0  # For quantised values: from one level to the next.

    def gradient(self, change: Tensor, labels: Tensor) -> Tensor:
        """Of each input's own cross-entropy, or of a regression's score."""

        @torch.enable_grad()
        def of_part(part: slice) -> Tensor:
            own = change[part].detach().requires_grad_()
            logits = self.logits(part, own).float()
            loss = attack_loss(logits, labels[part])
            # A softplus keeps its gradient where a confident model's softmax would round to one.
            loss = loss if logits.shape[1] == 1 else softplus(loss)
            return torch.autograd.grad(loss.sum(), own)[0]

        return torch.cat(self.batch_parts.map(len(change), of_part))


class OpenVictim(Protocol):
    device: torch.device
    search_precision: str

    def surfaces(self, inputs: Sequence[Any]) -> Iterator[Surface]: ...

    def outputs(self, inputs: Sequence[Any], progress: Progress | None = None) -> Outputs: ...


def attack_loss(logits: Tensor, labels: Tensor, multi_label: bool = False) -> Tensor:
    """`Outputs.loss`, with a gradient."""
    return attack_leads(logits, labels, multi_label).logsumexp(1)


def attack_leads(logits: Tensor, labels: Tensor, multi_label: bool) -> Tensor:
    """`Outputs.leads`, with a gradient. For a regression, the score."""
    places = torch.arange(logits.shape[1], device=logits.device)
    if multi_label:
        return logits * (1 - 2 * (labels.long()[:, None] >> places & 1))
    if logits.shape[1] == 1:
        return logits
    own = places == labels[:, None]
    return (logits - logits.where(own, 0).sum(1, keepdim=True)).masked_fill(own, -torch.inf)
