"""K-mer vectors with a whitening folded in, so that a sequence's vector is one sum of bytes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.lanes import filled, load, store
from q2_its2vec.core.storage import Parts, Stored
from q2_its2vec.core.vectors.embedding import Embedding, models
from q2_its2vec.core.vectors.whitening import UNIT

# A narrower matrix leaves the other axes at 0. Twice as many named no more reads.
AXES = 128
# The top level, and how many of them add up within a byte.
_TOP, _IN_A_BYTE = 15, 8
# The top level stands for so many standard deviations.
_DEVIATIONS = 4


class Projection(NamedTuple):
    """For each k of an embedding, a row for each k-mer."""

    embedding: Embedding
    tables: dict[int, np.ndarray]

    @classmethod
    def of(cls, embedding: Embedding, mean: np.ndarray, matrix: np.ndarray) -> Projection:
        """What centres the embedding's vectors on the mean, and multiplies them by the matrix."""
        folded = {
            k: np.zeros((len(vocabulary), AXES), np.float32)
            for k, vocabulary in embedding.vocabularies.items()
        }
        count = len(embedding.tables)
        parts = zip(
            models(embedding.settings), np.split(mean, count), np.split(matrix, count), strict=True
        )
        for (k, direction), centre, block in parts:
            folded[k][:, : matrix.shape[1]] += (
                embedding.tables[k, direction].vectors - centre
            ) @ block
        step = (
            _DEVIATIONS * max(table[:, : matrix.shape[1]].std() for table in folded.values()) / _TOP
            + 1e-30
        )
        tables = {
            k: np.rint(each / step).clip(-_TOP, _TOP).astype(np.int8) for k, each in folded.items()
        }
        for table in tables.values():
            table.flags.writeable = False
        return cls(embedding, tables)

    def transform(self, codes: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """A vector of length `UNIT` for each (start, end); zeros where no k-mer is known."""
        sums = np.zeros((len(windows), AXES), np.int32)
        for k, table in self.tables.items():
            vocabulary = self.embedding.vocabularies[k]
            _add_rows(
                *vocabulary.rows_within(codes, windows, self.embedding.settings.stride), table, sums
            )
        _scale(sums)
        return sums

    def parts(self) -> Parts:
        """What is stored, beside the embedding."""
        return {f"k{k}": table for k, table in self.tables.items()}

    @classmethod
    def from_stored(cls, stored: Stored, embedding: Embedding) -> Projection:
        """Open stored tables, checking their shapes."""
        tables = {
            k: stored.array(f"k{k}", np.int8, (len(vocabulary), AXES))
            for k, vocabulary in embedding.vocabularies.items()
        }
        return cls(embedding, tables)


@kernel
def _add_rows(rows: np.ndarray, offsets: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    partial = np.empty(AXES, np.int8)
    for sequence in range(len(sums)):
        end = offsets[sequence + 1]
        for first in range(offsets[sequence], end, _IN_A_BYTE):
            total = filled(np.int8(0), AXES)
            for place in range(first, min(first + _IN_A_BYTE, end)):
                total = total + load(table, rows[np.uint64(place)] * AXES, AXES)
            store(partial, 0, total)
            for axis in range(AXES):
                sums[sequence, axis] += partial[axis]


@kernel
def _scale(vectors: np.ndarray) -> None:
    for row in range(len(vectors)):
        square = 0
        for axis in range(vectors.shape[1]):
            square += vectors[row, axis] * vectors[row, axis]
        scale = np.float32(UNIT / np.sqrt(max(square, 1)))
        for axis in range(vectors.shape[1]):
            vectors[row, axis] = np.int32(np.rint(np.float32(vectors[row, axis]) * scale))
