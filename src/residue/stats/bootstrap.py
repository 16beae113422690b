"""The bootstrap over source texts.

Each resample gives every source text a Poisson(1) weight that depends on its id alone. So a text
and its attacks move together, and every detector, attack and seed sees the same resamples, even
when they are run on different machines. A statistic comes as *draws*: first its value on the data
itself, then one for each resample.
"""

from collections.abc import Sequence

import numpy as np

from residue.core.keyed import keyed_integer


class Bootstrap:
    def __init__(self, resamples: int, key: str = "bootstrap") -> None:
        self.resamples, self._key = resamples, key
        self._columns: dict[str, np.ndarray] = {}

    def weights(self, ids: Sequence[str] | np.ndarray) -> np.ndarray:
        """[draws, ids], in bytes. The first row is all ones."""
        weights = np.ones((len(ids), self.resamples + 1), np.uint8)
        for row, name in enumerate(ids if self.resamples else ()):
            if name not in self._columns:
                random = np.random.default_rng(keyed_integer(self._key, name))
                self._columns[name] = random.poisson(size=self.resamples).astype(np.uint8)
            weights[row, 1:] = self._columns[name]
        return np.ascontiguousarray(weights.T)

    def mean(self, values: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """The draws of the mean of `values` [ids, ...]."""
        weights = self.weights(ids)
        sums = [weights[rows] @ values.astype(np.float64) for rows in chunks(weights)]
        return ratio(np.concatenate(sums).T, weights.sum(1)).T

    def mean_and_spread(self, values: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The draws of the mean, and those of the standard deviation."""
        mean = self.mean(values, ids)
        return mean, np.sqrt((self.mean(values**2, ids) - mean**2).clip(0))

    def correlation(self, first: np.ndarray, second: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """The draws of Pearson's coefficient."""
        x, y = (values - values.mean(dtype=np.float64) for values in (first, second))
        x, y, xx, yy, xy = self.mean(np.stack([x, y, x * x, y * y, x * y], 1), ids).T
        spread = np.sqrt(((xx - x * x) * (yy - y * y)).clip(0))
        return ratio(xy - x * y, spread).clip(-1, 1)


def chunks(weights: np.ndarray, cells: int = 2**21) -> list[slice]:
    """Runs of draws, each small enough to work on in wider types."""
    size = max(1, cells // max(1, weights.shape[1]))
    return [slice(start, start + size) for start in range(0, len(weights), size)]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where a resample holds nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)
