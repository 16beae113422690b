"""Group texts, so that the time and memory of a step do not depend on how long they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")

# The tokens that a GPU runs in the time that the host takes to queue another batch.
FREE_PADDING = {"cpu": 0, "cuda": 2048}


def runs(
    items: Iterable[Item], most_items: int, full_size: int, size: Callable[[Any], int] = len
) -> Iterator[list[Item]]:
    """Yield the items in order. A run ends at `most_items`, or once it has `full_size`."""
    run: list[Item] = []
    total = 0
    for item in items:
        run.append(item)
        total += size(item)
        if len(run) == most_items or total >= full_size:
            yield run
            run, total = [], 0
    if run:
        yield run


def batch_by_length(
    lengths: Sequence[int], max_tokens: int, max_padding: float, free_padding: int = 0
) -> Iterator[list[int]]:
    """Yield rows, shortest first. Padded, a batch has at most `max_tokens`, or is a single text.

    Up to `max_padding` of a batch may be padding, or `free_padding` tokens if that is more.
    With both at 0, each length is kept apart.
    """
    batch: list[int] = []
    tokens = 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[row]
        allowed = max(max_padding * padded, free_padding)
        if batch and (padded > max_tokens or padded - tokens - lengths[row] > allowed):
            yield batch
            batch, tokens = [], 0
        batch.append(row)
        tokens += lengths[row]
    if batch:
        yield batch
