"""Hand a GPU its work without waiting for it, so that the host prepares more in the meantime.

A card runs what is queued for it, in order, while Python goes on. A plain copy in either direction
waits for the whole queue, and the card then idles until Python has queued more. These do not wait.
"""

from collections import deque
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from residue.core.errors import ResidueError
from residue.victims.outputs import Outputs


def send(array: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class Arriving:
    """Copies of tensors on their way to the host, in float32."""

    def __init__(self, *tensors: Tensor) -> None:
        self._copies = [tensor.float().to("cpu", non_blocking=True) for tensor in tensors]
        device = tensors[0].device
        is_queued = device.type == "cuda"
        self._event = torch.cuda.current_stream(device).record_event() if is_queued else None

    def has_arrived(self) -> bool:
        return self._event is None or self._event.query()

    def wait(self) -> list[np.ndarray]:
        """For these alone, and not for what was queued after them."""
        if self._event is not None:
            self._event.synchronize()
        return [copy.numpy() for copy in self._copies]


class QueuedOutputs(Outputs):
    """Outputs that are filled in a batch at a time. The first reading waits for the last batch."""

    def __init__(self, count: int, width: int, classes: int, multi_label: bool = False) -> None:
        object.__setattr__(self, "multi_label", multi_label)  # The base class is frozen.
        self._embeddings, self._logits = (
            np.empty((count, n), np.float32) for n in (width, classes)
        )
        self._batches: deque[tuple[np.ndarray, Arriving]] = deque()

    def add(self, rows: np.ndarray, embeddings: Tensor, logits: Tensor) -> None:
        self._batches.append((rows, Arriving(embeddings, logits)))
        while self._batches and self._batches[0][1].has_arrived():
            self._store_oldest()

    @cached_property
    def finished(self) -> Outputs:
        while self._batches:
            self._store_oldest()
        if not (finite := np.isfinite(self._logits).all(1)).all():
            raise ResidueError(
                f"the model's logits are not finite for {(~finite).sum()} of {finite.size} texts: "
                "its weights are damaged or its training diverged, so restore it or train it again"
            )
        return Outputs(self._embeddings, self._logits, self.multi_label)

    @property
    def embeddings(self) -> np.ndarray:
        return np.asarray(self.finished.embeddings)

    @property
    def logits(self) -> np.ndarray:
        return self.finished.logits

    def _store_oldest(self) -> None:
        rows, batch = self._batches.popleft()
        self._embeddings[rows], self._logits[rows] = batch.wait()
