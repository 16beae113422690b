"""When a GPU runs out of memory, halve the batch and go on."""

import logging
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import torch

from residue.core.errors import ResidueError

logger = logging.getLogger("residue")

Result = TypeVar("Result")


class BatchParts:
    """A job's batches cost about the same, so all later ones are cut into as many parts."""

    def __init__(self) -> None:
        self.parts = 1

    def run(self, size: int, work: Callable[[list[slice]], Result]) -> Result:
        """Give `work` the parts of a batch of `size` inputs. After a failure it starts afresh."""
        while True:
            count = min(self.parts, size)
            edges = [size * part // count for part in range(count + 1)]
            try:
                return work([slice(*ends) for ends in pairwise(edges)])
            except torch.OutOfMemoryError:
                if count == size:
                    raise ResidueError(
                        "the GPU has too little free memory for even one input: free it, "
                        "or set device to cpu"
                    ) from None
            # Only here, past the handler, has the traceback let go of the failed tensors.
            torch.cuda.empty_cache()
            self.parts = 2 * count
            logger.warning("out of GPU memory: each batch now runs in %d parts", self.parts)

    def map(self, size: int, work: Callable[[slice], Result]) -> list[Result]:
        return self.run(size, lambda parts: [work(part) for part in parts])
