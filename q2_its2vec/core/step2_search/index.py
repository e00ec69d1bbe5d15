"""Candidates for a read: the references that share most of its rare k-mers."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64
from q2_its2vec.core.lanes import filled, first_mark, load, marks_above, maximum, prefetch, store
from q2_its2vec.core.sequences.batch import Sequences

HITS_PER_READ = 32
# More from one class would hide its rivals.
HITS_OF_A_CLASS = 4
# Lists are walked rarest first up to this length in all, so a read's cost hardly grows with the
# reference, and k-mers that nearly every reference has cost nothing.
_POSTINGS_OF_A_READ = 6000
_MOST_REPEATS = 5
_LEVELS = 96
_BATCH = 20_000
# Rows are scanned in blocks, and only in those that a k-mer reached.
_BLOCK_BITS = 6
_BLOCK = 1 << _BLOCK_BITS
# A row's total has 16 bits, so the k-mers of a very long read get coarser weights.
_MOST_WEIGHT = 30_000
# Postings are fetched so many k-mers ahead, and for so many cache lines of 16.
_AHEAD, _LINES = 6, 4
_ALL_LANES = (1 << HITS_PER_READ) - 1
_SCRAMBLE = 0x9E3779B1
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 1 << 32)
_LOW = (1 << 32) - 1


class KmerIndex(NamedTuple):
    """The rows that hold k-mer ``x`` are ``postings[starts[x]:starts[x + 1]]``, in order.

    Of rows that share as many k-mers with a read, those of higher `preferences` come first.
    """

    k: int
    starts: np.ndarray
    postings: np.ndarray
    classes: np.ndarray
    preferences: np.ndarray


class Tally(NamedTuple):
    """The work arrays of a look-up. `totals` and `reached` are zero between reads; `seen`, -1."""

    seen: np.ndarray
    kmers: np.ndarray
    levels: np.ndarray
    costs: np.ndarray
    totals: np.ndarray
    reached: np.ndarray
    blocks: np.ndarray
    keys: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, rows: int, spans: np.ndarray) -> Tally:
        """For an index of so many rows, and for reads with these spans."""
        bases, blocks = np.diff(spans).sum(axis=1).max(initial=0), rows // _BLOCK + 2
        return cls(
            np.full(4096, -1, np.int32),
            np.empty(bases + 1, np.int32),
            np.empty(bases + 1, np.int32),
            np.empty(_LEVELS, np.int64),
            np.zeros(blocks * _BLOCK, np.int16),
            np.zeros(blocks, np.uint8),
            np.empty(blocks, np.int64),
            np.empty(HITS_PER_READ, np.int64),
            np.empty(HITS_PER_READ, np.int32),
        )


def build_index(sequences: Sequences, spans: np.ndarray, classes: np.ndarray) -> KmerIndex:
    """Index the spans of the sequences. That is quicker than unzipping a stored index."""
    bases = int(np.diff(spans).sum())
    k = int(np.clip(np.log2(bases + 1) / 2 - 0.5, 10, 12))
    starts = np.zeros(4**k + 2, np.uint32)
    blocks = np.array_split(np.arange(len(sequences)), 1 + len(sequences) // _BATCH)
    seen, kmers = Tally.of(0, spans)[:2]
    post = partial(_post, sequences.codes, sequences.offsets, spans, k, seen, kmers)
    for rows in blocks:
        post(rows, starts[2:], starts[:0])
    np.cumsum(starts, out=starts)
    postings = np.empty(starts[-1], np.uint32)
    for rows in blocks:
        post(rows, starts[1:], postings)
    return KmerIndex(k, starts, postings, classes, np.zeros(len(classes), np.uint8))


@in_place
def sampled_kmers(
    read: np.ndarray, spans: np.ndarray, k: int, seen: np.ndarray, kmers: np.ndarray
) -> int:
    """Write the distinct k-mers of the spans that a hash keeps, which is half of them.

    A microsatellite, whose few k-mers come again and again, has none.
    `seen` is a small table of recent k-mers, all -1 before and after.
    """
    # Unsigned, since numba would check a signed index for being negative.
    found = distinct = np.uint64(0)
    for spacer in range(len(spans)):
        recent = run = 0
        for code in read[spans[spacer, 0] : spans[spacer, 1]]:
            run, recent = run + 1 if code < 4 else 0, recent << 2 | code & 3
            kmer = kmers[found] = recent & ((1 << 2 * k) - 1)
            found += np.uint64((run >= k) & (kmer * _SCRAMBLE >> 31 & 1))
    for kmer in kmers[:found]:
        slot = np.uint64((kmer * _SCRAMBLE >> 19) & (len(seen) - 1))
        kmers[distinct] = kmer
        distinct += np.uint64(seen[slot] != kmer)
        seen[slot] = kmer
    for kmer in kmers[:distinct]:
        seen[np.uint64((kmer * _SCRAMBLE >> 19) & (len(seen) - 1))] = -1
    return int64(distinct) * (int64(found) <= _MOST_REPEATS * int64(distinct))


@in_place
def _post(
    codes: np.ndarray,
    offsets: np.ndarray,
    spans: np.ndarray,
    k: int,
    seen: np.ndarray,
    kmers: np.ndarray,
    rows: np.ndarray,
    cursors: np.ndarray,
    postings: np.ndarray,
) -> None:
    """Advance each k-mer's cursor, writing the row there unless this pass only counts."""
    for row in rows:
        found = sampled_kmers(codes[offsets[row] : offsets[row + 1]], spans[row], k, seen, kmers)
        for kmer in kmers[:found]:
            if len(postings):
                postings[cursors[kmer]] = row
            cursors[kmer] += 1


@inlined
def rank_candidates(
    index: KmerIndex,
    kmers: np.ndarray,
    left_out: np.ndarray,
    tally: Tally,
    rows: np.ndarray,
    shares: np.ndarray,
) -> float:
    """Write the best rows and their share of the read's k-mer weight; return its k-mer abundance.

    That is the mean logarithm of how many references hold each k-mer. The rows from
    ``left_out[0]`` to ``left_out[1]`` count as absent.
    """
    starts, postings, levels, costs = index.starts, index.postings, tally.levels, tally.costs
    for kmer in kmers:
        prefetch(starts, kmer)
    for level in range(_LEVELS):
        costs[level] = 0
    abundance = 0
    for place, kmer in enumerate(kmers):
        first, end = int64(starts[kmer]), int64(starts[kmer + 1])
        prefetch(postings, first)
        holders = end - first
        if left_out[1] > left_out[0]:
            for side in range(2):
                holders += (1 - 2 * side) * _below(postings[first:end], left_out[side])
        level = levels[place] = _level(holders)
        costs[level] += holders
        abundance += level
    last = spent = 0
    while last < _LEVELS - 1 and (spent == 0 or spent + costs[last + 1] <= _POSTINGS_OF_A_READ):
        last += 1
        spent += costs[last]
    whole = _add_up(index, kmers, last, tally)
    for row in range(left_out[0], left_out[1]):
        tally.totals[row] = 0
    _select(index, tally)
    for place, key in enumerate(tally.keys):
        rows[place] = ((key & _LOW) * _UNSCRAMBLE) & _LOW if key else -1
        shares[place] = (key >> 40) / whole
    return abundance / (4 * max(len(kmers), 1))


@inlined
def _add_up(index: KmerIndex, kmers: np.ndarray, last: int, tally: Tally) -> int:
    """Add the weight of each k-mer up to the last level to its holders; return the sum of them."""
    starts, postings, totals, reached = index.starts, index.postings, tally.totals, tally.reached
    top, whole = _level(len(index.classes)) + 4, 1
    coarseness = 1 + top * len(kmers) // _MOST_WEIGHT
    for place, kmer in enumerate(kmers):
        ahead = int64(starts[kmers[min(place + _AHEAD, len(kmers) - 1)]])
        for line in range(1, _LINES):
            prefetch(postings, ahead + 16 * line)
        if tally.levels[place] <= last:
            weight = max((top - max(tally.levels[place], 4)) // coarseness, 1)
            whole += weight
            for row in postings[starts[kmer] : starts[kmer + 1]]:
                totals[row] += weight
                reached[np.uint64(row >> _BLOCK_BITS)] = 1
    return whole


@inlined
def _select(index: KmerIndex, tally: Tally) -> None:
    """Fill the keys with the rows of the greatest totals, and clear the tally."""
    totals, keys, owners, count = tally.totals, tally.keys, tally.owners, np.uint64(0)
    for block, is_reached in enumerate(tally.reached):
        tally.blocks[count], tally.reached[block] = block * _BLOCK, 0
        count += np.uint64(is_reached)
    blocks, best = tally.blocks[:count], filled(np.int16(0), HITS_PER_READ)
    for block in blocks:
        for first in range(block, block + _BLOCK, HITS_PER_READ):
            best = maximum(best, load(totals, first, HITS_PER_READ))
    # Each lane's best is another row, so enough rows reach the least of them, unless one class has
    # too many. Then the floor is lowered.
    floor, ceiling = 0, 1 << 15
    for bit in range(14, -1, -1):
        floor += (marks_above(best, floor + (1 << bit)) == _ALL_LANES) << bit
    for place in range(HITS_PER_READ):
        keys[place], owners[place] = 0, -1
    while ceiling and not keys[HITS_PER_READ - 1]:
        least = floor
        for block in blocks:
            marks = marks_above(load(totals, block, _BLOCK), least)
            while marks:
                row, marks = np.uint64(block + first_mark(marks)), marks & (marks - 1)
                if least < totals[row] <= ceiling:
                    # Scrambled, so that a tie too wide for the list is sampled evenly.
                    key = (int64(totals[row]) << 8 | index.preferences[row]) << 32
                    _admit(keys, owners, key | int64(row) * _SCRAMBLE & _LOW, index.classes[row])
                    least = max((keys[HITS_PER_READ - 1] >> 40) - 1, least)
        floor, ceiling = floor // 2, floor
    for block in blocks:
        store(totals, block, filled(np.int16(0), _BLOCK))


@inlined
def _level(count: int) -> int:
    """About 4 log2(1 + count), read from the bits of a float."""
    return min(int(np.float32(count + 1).view(np.int32) >> 21) - 4 * 127, _LEVELS - 1)


@inlined
def _below(ordered: np.ndarray, bound: int) -> int:
    # numba's searchsorted takes a second to compile.
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < bound else (low, middle)
    return low


@inlined
def _admit(keys: np.ndarray, owners: np.ndarray, key: int, owner: int) -> None:
    """Insert into the descending keys, in place of the worst one or of its full class's worst."""
    if key < keys[HITS_PER_READ - 1]:
        return
    members = 0
    for place in range(HITS_PER_READ):
        members += owners[place] == owner
    place = HITS_PER_READ - 1
    while members >= HITS_OF_A_CLASS and owners[place] != owner:
        place -= 1
    if key > keys[place]:
        while place and keys[place - 1] < key:
            keys[place], owners[place] = keys[place - 1], owners[place - 1]
            place -= 1
        keys[place], owners[place] = key, owner
