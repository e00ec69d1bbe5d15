"""Runs of N, which mask an unknown number of bases or join the two reads of a pair."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.sequences.batch import ALPHABET

N = ALPHABET.index("N")
# DADA2 joins with ten, VSEARCH with eight. Shorter runs stand for as many bases.
_SHORTEST_GAP = 5


@kernel
def next_gap(codes: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The bounds of the first gap from `start` to `end`; both are `end` if there is none."""
    run = 0
    for place in range(start, end):
        if codes[place] == N:
            run += 1
        elif run >= _SHORTEST_GAP:
            return place - run, place
        else:
            run = 0
    return end - (run if run >= _SHORTEST_GAP else 0), end


@kernel
def without_end_ns(codes: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The bounds of a stretch, less any N at its ends."""
    while start < end and codes[start] == N:
        start += 1
    while start < end and codes[end - 1] == N:
        end -= 1
    return start, end


@kernel
def count_ns(codes: np.ndarray, start: int, end: int) -> int:
    """How many bases of a stretch are N."""
    count = 0
    for code in codes[start:end]:
        count += code == N
    return count
