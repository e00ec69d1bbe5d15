"""K-mers as numbers, two bits a base, and their rows in a vocabulary."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.storage import Stored, require

# Up to k 10 a k-mer is found in one step, by a table of 4 MB; longer ones share its entries.
_PREFIX_BITS = 20


class Words(NamedTuple):
    """The words of sequence ``i`` are ``values[offsets[i]:offsets[i + 1]]``."""

    values: np.ndarray
    offsets: np.ndarray


def encode_kmers(sequences: Sequences, k: int, stride: int = 1) -> Words:
    """The k-mers that start at every `stride`-th base, less those with an ambiguous base."""
    return _kmers_within(sequences.codes, _windows(sequences), k, stride)


def _windows(sequences: Sequences) -> np.ndarray:
    return np.column_stack([sequences.offsets[:-1], sequences.offsets[1:]])


def _kmers_within(codes: np.ndarray, windows: np.ndarray, k: int, stride: int) -> Words:
    kmers, offsets = (
        np.empty(np.diff(windows).sum(), np.int32),
        np.zeros(len(windows) + 1, np.int64),
    )
    _encode(codes, np.ascontiguousarray(windows), k, stride, kmers, offsets)
    return Words(kmers[: offsets[-1]], offsets)


def count_kmers(
    sequences: Sequences, k: int, stride: int, min_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The k-mers that occur at least `min_count` times, in rising order, and their counts."""
    kmers, counts = np.unique(encode_kmers(sequences, k, stride).values, return_counts=True)
    kept = counts >= min_count
    if not kept.any():
        raise InputError(
            f"No {k}-mer of A, C, G and T occurs {min_count:,} or more times in the sequences. "
            "Lower k or min_count."
        )
    return kmers[kept], counts[kept]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A set of k-mers in rising order; a k-mer's row is its place among them."""

    k: int
    kmers: np.ndarray

    def __post_init__(self) -> None:
        self.kmers.flags.writeable = False

    def __len__(self) -> int:
        return len(self.kmers)

    def rows(self, sequences: Sequences, stride: int) -> Words:
        """The row of each k-mer of the sequences, leaving out those that it lacks."""
        return self.rows_within(sequences.codes, _windows(sequences), stride)

    def rows_within(self, codes: np.ndarray, windows: np.ndarray, stride: int) -> Words:
        """The same for each (start, end) of an array of codes."""
        words = _kmers_within(codes, windows, self.k, stride)
        if len(self) == 4**self.k:
            return words
        found = _look_up(*words, self.kmers, self._prefix_starts, self._suffix_bits)
        return Words(words.values[:found], words.offsets)

    @classmethod
    def from_stored(cls, stored: Stored, name: str, k: int) -> Vocabulary:
        """Open stored k-mers, checking their order and range."""
        kmers = stored.array(name, np.int32, (None,))
        require(
            len(kmers) and kmers[0] >= 0 and kmers[-1] < 4**k and np.all(kmers[:-1] < kmers[1:]),
            f"the vocabulary of {k}-mers",
        )
        return cls(k, kmers)

    @property
    def _suffix_bits(self) -> int:
        return max(2 * self.k - _PREFIX_BITS, 0)

    @cached_property
    def _prefix_starts(self) -> np.ndarray:
        prefixes = 4**self.k >> self._suffix_bits
        counts = np.bincount((self.kmers >> self._suffix_bits) + 1, minlength=prefixes + 1)
        return np.cumsum(counts, dtype=np.int32)


@kernel
def _encode(
    codes: np.ndarray,
    windows: np.ndarray,
    k: int,
    stride: int,
    kmers: np.ndarray,
    bounds: np.ndarray,
) -> None:
    mask, found = (1 << 2 * k) - 1, 0
    for row in range(len(windows)):
        kmer = unambiguous = 0
        until_next = k
        for place in range(windows[row, 0], windows[row, 1]):
            code = codes[np.uint64(place)]
            kmer = kmer << 2 | code & 3
            unambiguous = unambiguous + 1 if code < 4 else 0
            until_next -= 1
            if until_next == 0:
                until_next = stride
                kmers[np.uint64(found)] = kmer & mask
                found += unambiguous >= k
        bounds[row + 1] = found


@kernel
def _look_up(
    words: np.ndarray, offsets: np.ndarray, known: np.ndarray, starts: np.ndarray, suffix_bits: int
) -> int:
    """Replace k-mers by their rows in place, closing the gaps that unknown ones leave."""
    found = first = 0
    for sequence in range(1, len(offsets)):
        for kmer in words[first : offsets[sequence]]:
            row, end = starts[kmer >> suffix_bits], starts[(kmer >> suffix_bits) + 1]
            while suffix_bits and row < end and known[row] != kmer:
                middle = (row + end) // 2
                row, end = (
                    (middle, end) if known[middle] <= kmer and row < middle else (row, middle)
                )
            words[found] = row
            found += row < end
        first = offsets[sequence]
        offsets[sequence] = found
    return found
