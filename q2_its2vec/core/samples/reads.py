"""Reads with their qualities, at a byte a call.

The low four bits of a call are A, C, G and T, so N has them all. The high four are its level: the
call is wrong once in 2 ** level times. A consensus has the same form as a read.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, Sequences

N = 0x0F
TOP_LEVEL = 15
# So many N join two mates, and stand for any number of bases.
GAP = 10
# Kernels read whole words, so every array of calls has this many bytes after its last read.
PADDING = 16

_BYTES = np.arange(256)
# These tables are indexed by a call.
ERROR_RATES = np.where(_BYTES > N, 0.5 ** (_BYTES >> 4), 0)
COMPLEMENTS = np.array([c & 0xF0 | int(f"{c & N:04b}"[::-1], 2) for c in range(256)], np.uint8)
_CODES = bytes(np.append(ALPHABET.index("N"), np.argsort(BASE_BITS))[_BYTES & N].tolist())


class Reads(NamedTuple):
    """Read ``i`` is ``calls[starts[i]:ends[i]]``."""

    calls: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def packed(cls, calls: np.ndarray, lengths: np.ndarray) -> Reads:
        """Reads that lie end to end in calls that have their padding."""
        ends = np.cumsum(lengths, dtype=np.int64)
        return cls(calls, ends - lengths, ends)

    @classmethod
    def of(cls, rows: Iterable[np.ndarray]) -> Reads:
        """Copy the calls of each read."""
        rows = list(rows)
        calls = np.concatenate([*rows, np.zeros(PADDING, np.uint8)])
        return cls.packed(calls, np.array(list(map(len, rows)), np.int64))

    @property
    def size(self) -> int:
        """The number of reads."""
        return len(self.starts)

    @property
    def lengths(self) -> np.ndarray:
        """The number of calls in each read."""
        lengths: np.ndarray = self.ends - self.starts
        return lengths

    def row(self, read: int) -> np.ndarray:
        """One read's calls."""
        return self.calls[self.starts[read] : self.ends[read]]

    def take(self, rows: np.ndarray | slice) -> Reads:
        """Some of the reads, without copying their calls."""
        return Reads(self.calls, self.starts[rows], self.ends[rows])

    def copy(self, turn: np.ndarray | bool = False) -> Reads:
        """The reads end to end, those that `turn` selects reverse-complemented."""
        lengths = self.lengths
        copy = Reads.packed(np.zeros(lengths.sum() + PADDING, np.uint8), lengths)
        _copy(*self, np.full(self.size, turn), copy.calls)
        return copy

    def expected_errors(self) -> np.ndarray:
        """How many of each read's bases its qualities say are wrong; N is not."""
        return self._sums(ERROR_RATES)

    def called(self) -> np.ndarray:
        """How many of each read's bases are not N."""
        return self._sums(np.sign(ERROR_RATES))

    def sequences(self) -> Sequences:
        """The bases alone."""
        copy = self.copy()
        codes = np.frombuffer(copy.calls[:-PADDING].tobytes().translate(_CODES), np.uint8)
        return Sequences([""] * self.size, codes, np.append(0, copy.ends))

    def room_for_one(self) -> np.ndarray:
        """An array that any of the reads fits in."""
        return np.empty(self.lengths.max(initial=0) + PADDING, np.uint8)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.empty(self.size)
        _sum(*self, values, sums)
        return sums


@in_place
def _reverse_complement(read: np.ndarray, out: np.ndarray) -> None:
    backwards = read[::-1]
    for place in range(len(read)):
        out[place] = COMPLEMENTS[backwards[place]]


@in_place
def _copy(
    calls: np.ndarray, starts: np.ndarray, ends: np.ndarray, turn: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(starts)):
        read = calls[starts[row] : ends[row]]
        if turn[row]:
            _reverse_complement(read, out)
        else:
            for place in range(len(read)):
                out[place] = read[place]
        out = out[len(read) :]


@in_place
def _sum(
    calls: np.ndarray, starts: np.ndarray, ends: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(starts)):
        total = 0.0
        for call in calls[starts[row] : ends[row]]:
            total += values[call]
        sums[row] = total


@in_place
def find_gap(read: np.ndarray) -> tuple[int, int]:
    """The bounds of the longest run of `GAP` or more N; without one, both are the read's end."""
    gap, place = (len(read), len(read)), 0
    while place < len(read):
        start = end = place
        while end < len(read) and read[end] == N:
            end += 1
        while 0 < start < end and read[start - 1] == N:
            start -= 1
        if end - start >= max(GAP, gap[1] - gap[0] + 1):
            gap = start, end
        place = end + GAP
    return gap


@inlined
def on_strand(
    read: np.ndarray, gap: tuple[int, int], turn: bool, room: np.ndarray
) -> tuple[np.ndarray, tuple[int, int]]:
    """A read and its gap as they are or, written in `room`, as the other strand has them."""
    if turn:
        _reverse_complement(read, room)
        read, gap = room[: len(read)], (len(read) - gap[1], len(read) - gap[0])
    return read, gap
