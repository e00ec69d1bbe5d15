"""A sample's reads in a temporary file, so that memory holds only a few numbers for each."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.files import rereadable
from q2_its2vec.core.samples.calls import Encoder
from q2_its2vec.core.samples.pairs import check_mates, join_mates
from q2_its2vec.core.samples.reads import PADDING, N, Reads
from q2_its2vec.core.samples.words import scrambled, word_at
from q2_its2vec.core.sequences.fasta import FilePath
from q2_its2vec.core.sequences.fastq import read_blocks, read_pairs

_BLOCK_BYTES = 1 << 20


class Spool:
    """Reads by row number, without N at their ends. `merged` counts the pairs that overlapped."""

    def __init__(self, file: IO[bytes], paths: Sequence[FilePath], encode: Encoder) -> None:
        self._file, self.merged = file, 0
        file.seek(0)
        lengths, hashes = [np.zeros(1, np.int64)], [np.zeros(0, np.int64)]
        for reads in self._read(paths, encode):
            hashes.append(np.empty(reads.size, np.int64))
            _strip_and_hash(*reads, hashes[-1])
            lengths.append(reads.lengths)
            file.write(reads.copy().calls[:-PADDING].data)
        file.write(bytes(PADDING))
        file.flush()
        self._offsets, self._hashes = np.cumsum(np.concatenate(lengths)), np.concatenate(hashes)
        self.lengths = np.diff(self._offsets)

    def _read(self, paths: Sequence[FilePath], encode: Encoder) -> Iterator[Reads]:
        if len(paths) == 1:
            yield from map(encode, read_blocks(paths[0]))
            return
        for first, second in read_pairs(*paths):
            check_mates(first, second)
            reads, merged = join_mates(encode(first), encode(second))
            self.merged += merged
            yield reads

    def shuffled(self) -> np.ndarray:
        """The rows in a random order that depends on the reads alone, not on their order."""
        order = np.argsort(self._hashes)
        hashes, places = self._hashes[order], np.arange(len(order))
        # Copies of a read are numbered, so that they scatter too.
        firsts = np.maximum.accumulate(places * (hashes != np.roll(hashes, 1)))
        return order[np.argsort(hashes * (2 * (places - firsts) + 1))]

    def blocks(self, rows: np.ndarray) -> Iterator[Reads]:
        """Stream the reads of some rows, which must ascend."""
        starts, ends = self._offsets[rows], self._offsets[rows + 1]
        firsts = np.flatnonzero(np.diff(starts // _BLOCK_BYTES, prepend=-1))
        for first, last in pairwise([*firsts, len(rows)]):
            origin = starts[first]
            calls = np.empty(ends[last - 1] - origin + PADDING, np.uint8)
            os.preadv(self._file.fileno(), [calls.data], origin)
            yield Reads(calls, starts[first:last] - origin, ends[first:last] - origin)

    def load(self, rows: np.ndarray) -> Reads:
        """The reads of some rows, in that order."""
        lengths, read = self.lengths[rows], partial(os.pread, self._file.fileno())
        parts = map(read, lengths.tolist(), self._offsets[rows].tolist())
        calls = bytearray().join([*parts, bytes(PADDING)])
        return Reads.packed(np.frombuffer(calls, np.uint8), lengths)


@contextmanager
def spooled(paths: Sequence[FilePath]) -> Iterator[Spool]:
    """Read one FASTQ file, or the two of a pair."""
    with ExitStack() as stack:
        paths = [stack.enter_context(rereadable(path)) for path in paths]
        file, encoder = stack.enter_context(TemporaryFile()), Encoder()
        spool = Spool(file, paths, encoder)
        if encoder.likely_zero != encoder.zero:
            spool = Spool(file, paths, Encoder(encoder.likely_zero))
        yield spool


@in_place
def _strip_and_hash(
    calls: np.ndarray, starts: np.ndarray, ends: np.ndarray, hashes: np.ndarray
) -> None:
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        while start < end and calls[start] == N:
            start += 1
        while start < end and calls[end - 1] == N:
            end -= 1
        starts[row], ends[row], state = start, end, end - start
        for place in range(start, end - 7, 8):
            state = scrambled(state + word_at(calls, place))
        for place in range(end - (end - start) % 8, end):
            state = scrambled(state + calls[place])
        hashes[row] = scrambled(state)
