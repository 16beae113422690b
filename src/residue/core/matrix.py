"""Embeddings that stay on disk until they are used, a block of rows at a time.

One attack on DBpedia at one budget has 3.4 GB of them, and selecting pairs would copy those often.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

BLOCK_ROWS = 4096


@dataclass(frozen=True)
class LazyMatrix:
    """Selecting rows reads nothing. `np.asarray` reads all of the selected ones, as float32."""

    shape: tuple[int, int]
    fetch: Callable[[np.ndarray], np.ndarray]  # From row numbers to those rows.

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> "LazyMatrix":
        chosen = np.arange(len(self))[rows]
        return LazyMatrix((len(chosen), self.shape[1]), lambda some: self.fetch(chosen[some]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        rows = self.fetch(np.arange(len(self))) if len(self) else np.empty(self.shape, np.float32)
        return np.asarray(rows, dtype)


Matrix = np.ndarray | LazyMatrix


def stack(parts: Sequence[Matrix]) -> Matrix:
    """One below the other. It is lazy if any part is."""
    if not any(isinstance(part, LazyMatrix) for part in parts):
        return np.concatenate(parts)
    starts, width = np.cumsum([0, *map(len, parts)]), parts[0].shape[1]

    def fetch(rows: np.ndarray) -> np.ndarray:
        found = np.empty((len(rows), width), np.float32)
        owners = np.searchsorted(starts, rows, "right") - 1
        for owner in np.unique(owners):
            found[owners == owner] = _take(parts[owner], rows[owners == owner] - starts[owner])
        return found

    return LazyMatrix((int(starts[-1]), width), fetch)


def blocks(matrix: Matrix, size: int = BLOCK_ROWS) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Row numbers, and those rows in float64."""
    for start in range(0, len(matrix), size):
        rows = np.arange(start, min(start + size, len(matrix)))
        yield rows, _take(matrix, rows).astype(np.float64)


def by_block(function: Callable[[np.ndarray], np.ndarray], matrix: Matrix) -> np.ndarray:
    """For a function that treats each row alone, and makes it much narrower."""
    nothing = function(np.empty((0, matrix.shape[1])))
    return np.concatenate([nothing, *(function(block) for _, block in blocks(matrix))])


def _take(matrix: Matrix, rows: np.ndarray) -> np.ndarray:
    return matrix.fetch(rows) if isinstance(matrix, LazyMatrix) else matrix[rows]
