"""Candidates for a read: the references that share most of its rare k-mers."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64
from q2_its2vec.core.lanes import prefetch
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.ranking import BLOCK_BITS, SCRAMBLE, Tally, take_best

# Lists are walked rarest first, up to a tenth of the rows within these bounds. So a read's cost
# hardly grows with the reference, and k-mers that nearly every reference has cost nothing.
_FEWEST_POSTINGS, _MOST_POSTINGS, _ROWS_OF_A_POSTING = 3000, 6000, 10
_MOST_REPEATS = 5
_LEVELS = 96
_BATCH = 20_000
# A row's total has 16 bits, so the k-mers of a very long read get coarser weights.
_MOST_WEIGHT = 30_000
# Postings are fetched so many k-mers ahead, and for so many cache lines of 16.
_AHEAD, _LINES = 8, 8


_Arrays = tuple[np.ndarray, ...]


class KmerIndex(NamedTuple):
    """The rows that hold k-mer ``x`` are ``postings[starts[x]:starts[x + 1]]``, in order.

    Of rows that share as many k-mers with a read, those of higher `preferences` come first.
    """

    k: int
    starts: np.ndarray
    postings: np.ndarray
    classes: np.ndarray
    preferences: np.ndarray


def kmer_room(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two work arrays of `sampled_kmers`, large enough for reads with any of these spans."""
    bases = np.diff(spans).sum(axis=1).max(initial=0)
    return np.full(4096, -1, np.int32), np.empty(bases + 1, np.int32)


def build_index(sequences: Sequences, spans: np.ndarray, classes: np.ndarray) -> KmerIndex:
    """Index the spans of the sequences. That is quicker than unzipping a stored index."""
    bases = int(np.diff(spans).sum())
    k = int(np.clip(np.log2(bases + 1) / 2 - 0.5, 10, 12))
    starts = np.zeros(4**k + 2, np.uint32)
    blocks = np.array_split(np.arange(len(sequences)), 1 + len(sequences) // _BATCH)
    post = partial(_post, sequences.codes, sequences.offsets, spans, k, *kmer_room(spans))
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
            found += np.uint64((run >= k) & (kmer * SCRAMBLE >> 31 & 1))
    for kmer in kmers[:found]:
        slot = np.uint64((kmer * SCRAMBLE >> 19) & (len(seen) - 1))
        kmers[distinct] = kmer
        distinct += np.uint64(seen[slot] != kmer)
        seen[slot] = kmer
    for kmer in kmers[:distinct]:
        seen[np.uint64((kmer * SCRAMBLE >> 19) & (len(seen) - 1))] = -1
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


def look_up(index: KmerIndex, hits: Hits) -> None:
    """Fill in the best rows, their share of each read's k-mer weight, and its k-mer abundance."""
    seen, kmers = kmer_room(hits.spans)
    room = seen, kmers, np.empty_like(kmers), np.empty(_LEVELS, np.int64)
    reads = hits.codes, hits.offsets, hits.spans, hits.left_out
    found = hits.rows, hits.kmer_shares, hits.kmer_abundance
    _look_up(index, reads, room, Tally.blank(len(index.classes)), found)


@in_place
def _look_up(index: KmerIndex, reads: _Arrays, room: _Arrays, tally: Tally, found: _Arrays) -> None:
    (codes, offsets, spans, left_out), (rows, shares, abundance) = reads, found
    seen, all_kmers, levels, costs = room
    budget = min(max(len(index.classes) // _ROWS_OF_A_POSTING, _FEWEST_POSTINGS), _MOST_POSTINGS)
    for read in range(len(spans)):
        bases = codes[offsets[read] : offsets[read + 1]]
        kmers = all_kmers[: sampled_kmers(bases, spans[read], index.k, seen, all_kmers)]
        abundance[read] = _set_levels(index, kmers, left_out[read], levels, costs)
        last = spent = 0
        while last < _LEVELS - 1 and (not spent or spent + costs[last + 1] <= budget):
            last += 1
            spent += costs[last]
        whole = _add_up(index, kmers, levels, last, tally)
        for row in range(left_out[read, 0], left_out[read, 1]):
            tally.totals[row] = 0
        take_best(tally, index.classes, index.preferences, rows[read], shares[read])
        for place in range(shares.shape[1]):
            shares[read, place] /= whole


@inlined
def _set_levels(
    index: KmerIndex, kmers: np.ndarray, left_out: np.ndarray, levels: np.ndarray, costs: np.ndarray
) -> float:
    """Write each k-mer's level and each level's postings, less the rows that are left out.

    Returns the mean logarithm of how many references hold each k-mer.
    """
    for kmer in kmers:
        prefetch(index.starts, kmer)
    for level in range(_LEVELS):
        costs[level] = 0
    total = 0
    for place, kmer in enumerate(kmers):
        first, end = int64(index.starts[kmer]), int64(index.starts[kmer + 1])
        prefetch(index.postings, first)
        holders = end - first
        for side in range(2 * (left_out[1] > left_out[0])):
            holders += (1 - 2 * side) * _below(index.postings[first:end], left_out[side])
        level = levels[place] = _level(holders)
        costs[level] += holders
        total += level
    return total / (4 * max(len(kmers), 1))


@inlined
def _add_up(
    index: KmerIndex, kmers: np.ndarray, levels: np.ndarray, last: int, tally: Tally
) -> int:
    """Add the weight of each k-mer up to the last level to its holders; return the sum of them."""
    starts, postings, totals, reached = index.starts, index.postings, tally.totals, tally.reached
    top, whole = _level(len(index.classes)) + 4, 1
    coarseness = 1 + top * len(kmers) // _MOST_WEIGHT
    for place, kmer in enumerate(kmers):
        ahead = int64(starts[kmers[min(place + _AHEAD, len(kmers) - 1)]])
        for line in range(1, _LINES):
            prefetch(postings, ahead + 16 * line)
        if levels[place] <= last:
            weight = max((top - max(levels[place], 4)) // coarseness, 1)
            whole += weight
            for row in postings[starts[kmer] : starts[kmer + 1]]:
                totals[row] += weight
                reached[np.uint64(row >> BLOCK_BITS)] = 1
    return whole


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
