"""Real numbers in few bits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.storage import Stored, require

_SAMPLE = 20_000


def thinned(rows: np.ndarray) -> np.ndarray:
    """Evenly spaced rows, enough to fit a scale or a covariance on."""
    return rows[:: 1 + len(rows) // _SAMPLE]


class Quantizer(NamedTuple):
    """Evenly spaced levels for each column: level ``n`` stands for ``low + n * step``."""

    low: np.ndarray
    step: np.ndarray
    top: int

    @classmethod
    def fit(cls, vectors: np.ndarray, bits: int = 8) -> Quantizer:
        """Span each column, but for the few outliers that would make every step coarse."""
        top = 2**bits - 1
        outliers = 1 / (4 * top)
        sample = thinned(vectors)
        low = np.quantile(sample, outliers, axis=0, method="lower")
        high = np.quantile(sample, 1 - outliers, axis=0, method="higher")
        step = np.where(high > low, (high - low) / top, 1)
        return cls(low.astype(np.float32), step.astype(np.float32), top)

    def levels(self, vectors: np.ndarray) -> np.ndarray:
        """The nearest level to each value, as a byte."""
        scaled = vectors - self.low
        scaled /= self.step
        levels: np.ndarray = np.rint(scaled, out=scaled).clip(0, self.top, out=scaled)
        return levels.astype(np.uint8)

    def stacked(self) -> np.ndarray:
        """What is stored."""
        return np.stack([self.low, self.step])

    @classmethod
    def from_stored(cls, stored: Stored, name: str, columns: int, bits: int = 8) -> Quantizer:
        """Open a stored scale."""
        both = stored.array(name, np.float32, (2, columns))
        require(np.all(np.isfinite(both)) and np.all(both[1] > 0), "the scale of the vectors")
        return cls(both[0], both[1], 2**bits - 1)
