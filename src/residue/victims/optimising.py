"""The training loop of every victim."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from residue.errors import ResidueError
from residue.keyed import keyed_integer
from residue.progress import Progress
from residue.victims.hardware import has_bfloat16
from residue.victims.settings import TrainingSettings

Batch = TypeVar("Batch")

WARM_UP_SHARE = 0.1


def training_seed(seed: int, peer: str | None = None) -> int:
    """A victim takes the study's seed, and each of its peers in an ensemble another."""
    return keyed_integer("peer", seed, peer) % 2**32 if peer else seed


def optimise(
    model: nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Tensor],
    settings: TrainingSettings,
    device: torch.device,
) -> None:
    """One step of AdamW a batch, in mixed precision where the hardware has bfloat16."""
    model.to(device).train()
    optimizer = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    warm = int(WARM_UP_SHARE * len(batches))
    progress = Progress("training steps", len(batches))
    for step, batch in enumerate(batches):
        if settings.schedule == "linear":
            share = step / warm if step < warm else (len(batches) - step) / (len(batches) - warm)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * share
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            loss = loss_of(batch)
        if not loss.isfinite():
            raise ResidueError("training diverged: lower learning_rate")
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        progress.advance(detail=f"loss {loss.item():.3f}")
