"""Runs of N, which mask an unknown number of bases or join the two reads of a pair."""

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64
from q2_its2vec.core.sequences.batch import ALPHABET

N = ALPHABET.index("N")
# DADA2 joins with ten, VSEARCH with eight. Shorter runs stand for as many bases.
_SHORTEST_GAP = 5


@in_place
def next_gap(codes: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The bounds of the first gap from `start` to `end`; both are `end` if there is none."""
    run = 0
    # Counting is many times quicker than this loop, and most reads have no N.
    for place in range(start if count_ns(codes, start, end) >= _SHORTEST_GAP else end, end):
        if codes[place] == N:
            run += 1
        elif run >= _SHORTEST_GAP:
            return place - run, place
        else:
            run = 0
    return end - (run if run >= _SHORTEST_GAP else 0), end


@inlined
def has_gap(codes: np.ndarray, start: int, end: int) -> bool:
    """Whether a stretch holds a gap."""
    return bool(next_gap(codes, int64(start), int64(end))[0] < end)


@in_place
def without_end_ns(codes: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The bounds of a stretch, less any N at its ends."""
    while start < end and codes[start] == N:
        start += 1
    while start < end and codes[end - 1] == N:
        end -= 1
    return start, end


@in_place
def count_ns(codes: np.ndarray, start: int, end: int) -> int:
    """How many bases of a stretch are N."""
    count = np.int32(0)
    for place in range(np.uint64(start), np.uint64(max(start, end))):
        count = np.int32(count + (codes[place] == N))
    return int64(count)
