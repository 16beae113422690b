"""The state of an unfinished training, from which it goes on to the same weights."""

import hashlib
import logging
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import nn
from torch.optim import AdamW

from residue.core.storage import ArrayFormat

logger = logging.getLogger("residue")

STATE = ArrayFormat("a training's checkpoint", 2)
MOMENTS = ("exp_avg", "exp_avg_sq")


class Checkpoint:
    """One training's folder. It holds one file, which is named for all that the training reads."""

    def __init__(
        self, folder: Path, inputs: Iterable[str | Path], settings: object, minutes: float
    ) -> None:
        key = hashlib.sha256(repr((STATE.version, settings)).encode())
        for path in map(Path, inputs):
            for file in filter(Path.is_file, [path, *sorted(path.glob("*"))]):
                with file.open("rb") as content:
                    key.update(hashlib.file_digest(content, "sha256").digest())
        self.file = folder / f"{key.hexdigest()[:16]}.safetensors"
        self.seconds = 60 * minutes
        self.saved_at = time.monotonic()

    def restore(self, model: nn.Module, optimizer: AdamW) -> int:
        """Return the number of steps that are already done."""
        if not self.file.exists():
            self.clear()  # Whatever is there came from other inputs or settings.
            return 0
        saved = {name: torch.from_numpy(values) for name, values in STATE.read(self.file).items()}
        model.load_state_dict({name: saved[f"model/{name}"] for name in model.state_dict()})
        for name, weight in model.named_parameters():
            if (step := saved.get(f"step/{name}")) is not None:
                # The fused optimiser needs each moment laid out in memory as its weight is.
                own = {
                    key: torch.empty_like(weight).copy_(saved[f"{key}/{name}"]) for key in MOMENTS
                }
                optimizer.state[weight] = {"step": step.squeeze().to(weight.device), **own}
        torch.set_rng_state(saved["random"])
        if (device := next(model.parameters()).device).type == "cuda" and "gpu_random" in saved:
            torch.cuda.set_rng_state(saved["gpu_random"], device)
        logger.info("resuming from the checkpoint at step %d", steps := int(saved["steps"]))
        return steps

    def save_if_due(self, model: nn.Module, optimizer: AdamW, steps: int) -> None:
        if time.monotonic() - self.saved_at < self.seconds:
            return
        saved = {"steps": torch.tensor(steps), "random": torch.get_rng_state()}
        if (device := next(model.parameters()).device).type == "cuda":
            saved["gpu_random"] = torch.cuda.get_rng_state(device)
        saved |= {f"model/{name}": values for name, values in model.state_dict().items()}
        for name, weight in model.named_parameters():
            saved |= {f"{key}/{name}": own for key, own in optimizer.state.get(weight, {}).items()}
        STATE.write(self.file, {name: values.numpy(force=True) for name, values in saved.items()})
        self.saved_at = time.monotonic()

    def clear(self) -> None:
        shutil.rmtree(self.file.parent, ignore_errors=True)
