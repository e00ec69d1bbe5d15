"""One model's k-mer vectors in few bits or unrounded, and their mean over a sequence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.storage import Parts, Stored, require
from q2_its2vec.core.vectors.kmers import Words
from q2_its2vec.core.vectors.quantization import Quantizer

_BITS = 4


class Table(NamedTuple):
    """A row a k-mer; each byte holds one level from either half of the vector."""

    packed: np.ndarray
    scale: Quantizer

    @classmethod
    def pack(cls, vectors: np.ndarray) -> Table:
        """Round each number to four bits; a mean over many k-mers averages the error away."""
        scale = Quantizer.fit(vectors, _BITS)
        levels = scale.levels(vectors)
        half = _row_bytes(levels.shape[1])
        packed = levels[:, :half].copy()
        packed[:, : levels.shape[1] - half] |= levels[:, half:] << _BITS
        packed.flags.writeable = False
        return cls(packed, scale)

    @property
    def vectors(self) -> np.ndarray:
        """What the levels stand for."""
        levels = np.hstack([self.packed & 15, self.packed >> _BITS])[:, : len(self.scale.low)]
        vectors: np.ndarray = self.scale.low + self.scale.step * levels
        return vectors

    def pool(self, rows: Words) -> np.ndarray:
        """Each sequence's mean vector; zeros for one without a known k-mer."""
        return _pool(*rows, self.packed, self.scale.stacked())

    def parts(self) -> Parts:
        """What is stored."""
        return {"vectors": self.packed, "scale": self.scale.stacked()}

    @classmethod
    def from_stored(cls, stored: Stored, kmers: int, dimensions: int) -> Table:
        """Open a stored table of this size."""
        packed = stored.array("vectors", np.uint8, (kmers, _row_bytes(dimensions)))
        return cls(packed, Quantizer.from_stored(stored, "scale", dimensions, _BITS))


class UnroundedTable(NamedTuple):
    """The vectors as word2vec left them, in eight times the memory.

    Rounding also clips the longest vectors, which names more reads rightly than the papers do.
    """

    vectors: np.ndarray

    def pool(self, rows: Words) -> np.ndarray:
        """Each sequence's mean vector; zeros for one without a known k-mer."""
        means = np.zeros((len(rows.offsets) - 1, self.vectors.shape[1]), np.float32)
        for sequence in np.flatnonzero(np.diff(rows.offsets)):
            own = rows.values[rows.offsets[sequence] : rows.offsets[sequence + 1]]
            means[sequence] = self.vectors[own].mean(axis=0)
        return means

    def parts(self) -> Parts:
        """What is stored."""
        return {"unrounded": self.vectors}

    @classmethod
    def from_stored(cls, stored: Stored, kmers: int, dimensions: int) -> UnroundedTable:
        """Open a stored table of this size."""
        vectors = stored.array("unrounded", np.float32, (kmers, dimensions))
        require(np.isfinite([vectors.min(), vectors.max()]).all(), "the vectors")
        return cls(vectors)


def _row_bytes(dimensions: int) -> int:
    return (dimensions + 1) // 2


@kernel
def _pool(
    rows: np.ndarray, offsets: np.ndarray, packed: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    half = packed.shape[1]
    means = np.zeros((len(offsets) - 1, scale.shape[1]), np.float32)
    low, high = np.empty(half, np.int32), np.empty(half, np.int32)
    for sequence in range(len(means)):
        own = rows[offsets[sequence] : offsets[sequence + 1]]
        if not len(own):
            continue
        low[:] = high[:] = 0
        for row in own:
            for column in range(half):
                low[column] += packed[row, column] & 15
                high[column] += packed[row, column] >> 4
        for column in range(scale.shape[1]):
            total = low[column] if column < half else high[column - half]
            means[sequence, column] = scale[0, column] + scale[1, column] * (total / len(own))
    return means
