"""Candidates for a read: the references that share most of its rare k-mers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.lanes import prefetch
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


def build_index(sequences: Sequences, spans: np.ndarray, classes: np.ndarray) -> KmerIndex:
    """Index the spans of the sequences. That is quicker than unzipping a stored index."""
    bases = int(np.diff(spans).sum())
    k = int(np.clip(np.log2(bases + 1) / 2 - 0.5, 10, 12))
    starts = np.zeros(4**k + 2, np.uint32)
    blocks = np.array_split(np.arange(len(sequences)), 1 + len(sequences) // _BATCH)
    for rows in blocks:
        _post(sequences.codes, sequences.offsets, spans, rows, k, starts[2:], starts[:0])
    np.cumsum(starts, out=starts)
    postings = np.empty(starts[-1], np.uint32)
    for rows in blocks:
        _post(sequences.codes, sequences.offsets, spans, rows, k, starts[1:], postings)
    return KmerIndex(k, starts, postings, classes, np.zeros(len(classes), np.uint8))


@kernel
def sampled_kmers(
    read: np.ndarray, spans: np.ndarray, k: int, seen: np.ndarray, kmers: np.ndarray
) -> int:
    """Write the distinct k-mers of the spans that a hash keeps, which is half of them.

    A microsatellite, whose few k-mers come again and again, has none.
    `seen` is a small table of recent k-mers, all -1 before and after.
    """
    found = 0
    for start, end in spans:
        kmer = run = 0
        for code in read[start:end]:
            run = run + 1 if code < 4 else 0
            kmer = (kmer << 2 | code & 3) & ((1 << 2 * k) - 1)
            kmers[found] = kmer
            found += (run >= k) & (kmer * _SCRAMBLE >> 31 & 1)
    distinct = 0
    for kmer in kmers[:found]:
        slot = (kmer * _SCRAMBLE >> 19) & (len(seen) - 1)
        kmers[distinct] = kmer
        distinct += seen[slot] != kmer
        seen[slot] = kmer
    for kmer in kmers[:distinct]:
        seen[(kmer * _SCRAMBLE >> 19) & (len(seen) - 1)] = -1
    return distinct if found <= _MOST_REPEATS * distinct else 0


@inlined
def kmer_scratch(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two work arrays of `sampled_kmers`, large enough for any of these sequences."""
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    return np.full(4096, -1, np.int32), np.empty(longest + 1, np.int32)


@kernel
def _post(
    codes: np.ndarray,
    offsets: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
    k: int,
    cursors: np.ndarray,
    postings: np.ndarray,
) -> None:
    """Advance each k-mer's cursor, writing the row there unless this pass only counts."""
    seen, kmers = kmer_scratch(offsets)
    for row in rows:
        found = sampled_kmers(codes[offsets[row] : offsets[row + 1]], spans[row], k, seen, kmers)
        for kmer in kmers[:found]:
            if len(postings):
                postings[cursors[kmer]] = row
            cursors[kmer] += 1


@kernel
def rank_candidates(
    index: KmerIndex,
    kmers: np.ndarray,
    left_out: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
) -> float:
    """Write the best rows and their share of the read's k-mer weight; return its k-mer abundance.

    That is the mean logarithm of how many references hold each k-mer. The rows from
    ``left_out[0]`` to ``left_out[1]`` count as absent. `totals` is all zero before and after.
    """
    starts, postings = index.starts, index.postings
    levels = np.empty(len(kmers), np.int32)
    for place, kmer in enumerate(kmers):
        levels[place] = starts[kmer + 1] - starts[kmer]
        prefetch(postings, starts[kmer])
    if left_out[1] > left_out[0]:
        for place, kmer in enumerate(kmers):
            holders = postings[starts[kmer] : starts[kmer + 1]]
            levels[place] -= _below(holders, left_out[1]) - _below(holders, left_out[0])
    costs = np.zeros(_LEVELS, np.int64)
    abundance = 0
    for place, holders in enumerate(levels):
        level = levels[place] = _level(holders)
        costs[level] += holders
        abundance += level
    last = spent = 0
    while last < _LEVELS - 1 and (spent == 0 or spent + costs[last + 1] <= _POSTINGS_OF_A_READ):
        last += 1
        spent += costs[last]

    # Unsigned, since numba would check a signed index for being negative.
    whole, count = 1, np.uint32(0)
    touched = np.empty(spent + costs[0] + left_out[1] - left_out[0] + 1, np.uint32)
    for place, kmer in enumerate(kmers):
        if levels[place] <= last:
            weight = max(_level(len(totals)) + 4 - max(levels[place], 4), 1)
            whole += weight
            for row in postings[starts[kmer] : starts[kmer + 1]]:
                touched[count] = row
                count += np.uint32(totals[row] == 0)
                totals[row] += weight
    totals[left_out[0] : left_out[1]] = 0

    keys, owners = np.zeros(HITS_PER_READ, np.int64), np.full(HITS_PER_READ, -1, np.int32)
    floor = 1
    for row in touched[:count]:
        total = totals[row]
        totals[row] = 0
        if total >= floor:
            # Scrambled, so that a tie too wide for the list is sampled evenly.
            key = (np.int64(total) << 8 | index.preferences[row]) << 32 | (
                np.int64(row) * _SCRAMBLE
            ) & _LOW
            _admit(keys, owners, int(key), index.classes[row])
            floor = max(keys[HITS_PER_READ - 1] >> 40, 1)
    for place, key in enumerate(keys):
        rows[place] = ((key & _LOW) * _UNSCRAMBLE) & _LOW if key else -1
        shares[place] = (key >> 40) / whole
    return abundance / (4 * max(len(kmers), 1))


@inlined
def _level(count: int) -> int:
    """About 4 log2(1 + count), read from the bits of a float."""
    return min(int(np.float32(count + 1).view(np.int32) >> 21) - 4 * 127, _LEVELS - 1)


@kernel
def _below(ordered: np.ndarray, bound: int) -> int:
    return int(np.searchsorted(ordered, np.uint32(bound)))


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
