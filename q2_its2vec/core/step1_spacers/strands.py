"""The strand of a sequence without an rRNA motif: that on which the reference has its k-mers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.sequences.batch import Sequences

# Long enough that most k-mers of an unrelated sequence are absent, within a table of 64 MB.
_SHORTEST_K, _LONGEST_K = 10, 12
_BATCH = 20_000
# Logarithms of counts, as whole numbers, so that the other strand gets exactly the opposite sum.
_SCALE = 1024
_LOGS = (_SCALE * np.log1p(np.arange(1 << 12))).astype(np.int16)


class KmerCounts(NamedTuple):
    """How often each k-mer occurs in forward sequences."""

    k: int
    counts: np.ndarray

    @classmethod
    def of(cls, sequences: Sequences) -> KmerCounts:
        """Count the sequences as they stand."""
        k = int(np.clip(np.log2(len(sequences.codes) + 1) / 2 + 2, _SHORTEST_K, _LONGEST_K))
        table = cls(k, np.zeros(4**k, np.int32))
        for batch in sequences.batches(_BATCH):
            _count_all(table, batch.codes, batch.offsets)
        return table

    def strands(self, sequences: Sequences) -> np.ndarray:
        """+1 or -1 for each sequence."""
        return _strands(self, sequences.codes, sequences.offsets)


@kernel
def kmers_of_both_strands(read: np.ndarray, k: int) -> np.ndarray:
    """The unambiguous k-mers of the read (row 0) and their reverse complements (row 1)."""
    kmers = np.empty((2, len(read)), np.int64)
    forward = backward = run = found = 0
    for code in read:
        run = run + 1 if code < 4 else 0
        forward = (forward << 2 | code & 3) & ((1 << 2 * k) - 1)
        backward = backward >> 2 | (3 - (code & 3)) << (2 * k - 2)
        if run >= k:
            kmers[0, found], kmers[1, found] = forward, backward
            found += 1
    return kmers[:, :found]


@kernel
def strand_margin(counts: np.ndarray, kmers: np.ndarray) -> float:
    """The log likelihood ratio of row 0 of the k-mers over row 1."""
    margin = 0
    for place in range(kmers.shape[1]):
        margin += _LOGS[min(counts[kmers[0, place]], len(_LOGS) - 1)]
        margin -= _LOGS[min(counts[kmers[1, place]], len(_LOGS) - 1)]
    return margin / _SCALE


@kernel
def _count_all(table: KmerCounts, codes: np.ndarray, offsets: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        for kmer in kmers_of_both_strands(codes[offsets[row] : offsets[row + 1]], table.k)[0]:
            table.counts[kmer] += 1


@kernel
def _strands(table: KmerCounts, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    strands = np.ones(len(offsets) - 1, np.int8)
    for row in range(len(strands)):
        kmers = kmers_of_both_strands(codes[offsets[row] : offsets[row + 1]], table.k)
        # A tie is settled in a way that turns a read and its reverse complement alike.
        if (strand_margin(table.counts, kmers) or kmers[0].sum() - kmers[1].sum()) < 0:
            strands[row] = -1
    return strands
