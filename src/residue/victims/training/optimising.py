"""The training loop of every victim."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from residue.core.devices import has_bfloat16
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.victims.batch_parts import BatchParts
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.settings import TrainingSettings

WARM_UP_SHARE = 0.1


def training_seed(seed: int, peer: str | None = None) -> int:
    """A victim takes the study's seed, and each of its peers in an ensemble another."""
    return keyed_integer("peer", seed, peer) % 2**32 if peer else seed


def optimise(
    model: nn.Module,
    batches: Sequence[Any],
    loss_of: Callable[[Any], Tensor],
    settings: TrainingSettings,
    device: torch.device,
    checkpoint: Checkpoint | None = None,
) -> None:
    """One step of AdamW a batch of rows, in mixed precision where the hardware has bfloat16."""
    model.to(device).train()
    for module in model.modules():
        if isinstance(module, nn.Dropout) and not settings.dropout:
            module.p = 0  # A saved victim keeps its config's rates, which `uncertainty` uses.
    optimizer = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )

    def backward(rows: Any, parts: list[slice]) -> float:
        optimizer.zero_grad()
        total = 0.0
        for part in parts:
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
                loss = loss_of(rows[part]) * (len(rows[part]) / len(rows))
            loss.backward()
            total += loss.item()
        return total

    done = checkpoint.restore(model, optimizer) if checkpoint else 0
    warm = int(WARM_UP_SHARE * len(batches))
    batch_parts, progress = BatchParts(), Progress("training steps", len(batches) - done)
    for step, rows in enumerate(batches[done:], done):
        if settings.schedule == "linear":
            share = step / warm if step < warm else (len(batches) - step) / (len(batches) - warm)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * share
        loss = batch_parts.run(len(rows), partial(backward, rows))
        if not math.isfinite(loss):
            raise ResidueError("training diverged: lower learning_rate")
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        if checkpoint:
            checkpoint.save_if_due(model, optimizer, step + 1)
        progress.advance(detail=f"loss {loss:.3f}")
