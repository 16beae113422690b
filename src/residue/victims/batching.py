"""Group texts of like length into batches of about equal cost."""

from collections.abc import Iterator, Sequence


def batch_by_length(
    lengths: Sequence[int], max_tokens: int, max_padding: float
) -> Iterator[list[int]]:
    """Yield rows, shortest first. Padded, a batch has at most `max_tokens`, or is a single text.

    Up to `max_padding` of a batch may be padding: 0 keeps each length apart.
    """
    batch: list[int] = []
    tokens = 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[row]
        if batch and (padded > max_tokens or padded - tokens - lengths[row] > max_padding * padded):
            yield batch
            batch, tokens = [], 0
        batch.append(row)
        tokens += lengths[row]
    if batch:
        yield batch
