"""Randomness that depends on a key alone, so that order, batches and shards change nothing."""

import hashlib


def keyed_integer(*key: object) -> int:
    """A uniform 63-bit integer, the same in every process and on every machine."""
    digest = hashlib.sha256("\0".join(map(str, key)).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
