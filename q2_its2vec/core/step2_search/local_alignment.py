"""Smith-Waterman scores of a read's spacer against many references' at once, one in each lane."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.lanes import filled, load, maximum, store
from q2_its2vec.core.step2_search.index import HITS_PER_READ

MATCH, MISMATCH, GAP_OPEN, GAP_EXTEND = 3, 4, 8, 2
# Only so much of either sequence is read, which bounds the time and keeps scores within 16 bits.
LONGEST = 600


@kernel
def local_scores(
    spacer: np.ndarray, codes: np.ndarray, ends: np.ndarray, lengths: np.ndarray, scores: np.ndarray
) -> None:
    """Score the spacer against the stretches of the codes that have these ends and lengths."""
    width = 0
    for length in lengths:
        width = max(width, min(length, LONGEST))
    profile = np.full((5, width, HITS_PER_READ), -MISMATCH, np.int16)
    for lane in range(HITS_PER_READ):
        for column, code in enumerate(codes[ends[lane] - lengths[lane] : ends[lane]][:width]):
            if code < 4:
                profile[code, column, lane] = MATCH
    size = width * HITS_PER_READ
    table = np.zeros(2 * size, np.int16)
    zero = filled(np.int16(0), HITS_PER_READ)
    best = zero
    for code in spacer[:LONGEST]:
        gains = min(code, 4) * size
        diagonal, across = zero, zero
        for at in range(0, size, HITS_PER_READ):
            down = load(table, 2 * at + HITS_PER_READ, HITS_PER_READ)
            cell = maximum(maximum(diagonal + load(profile, gains + at, HITS_PER_READ), down), zero)
            best = maximum(best, cell)
            diagonal = load(table, 2 * at, HITS_PER_READ)
            store(table, 2 * at, maximum(cell, across))
            opened = cell - GAP_OPEN
            store(table, 2 * at + HITS_PER_READ, maximum(down - GAP_EXTEND, opened))
            across = maximum(across - GAP_EXTEND, opened)
    store(scores, 0, best)
