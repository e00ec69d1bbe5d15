"""Edit distance between a read's spacer and many references' at once, one in each lane.

Either sequence may hang over the other's ends for free, since references are often truncated.
Of all overlaps, the one with most bases less twice its edits is reported.
"""

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.lanes import Lanes, filled, load, maximum, minimum, store
from q2_its2vec.core.myers import myers_step
from q2_its2vec.core.sequences.batch import BASE_BITS
from q2_its2vec.core.step2_search.index import HITS_PER_READ

_BITS = 20
_MASK = (1 << _BITS) - 1


@kernel
def bit_planes(codes: np.ndarray) -> np.ndarray:
    """For each 64 codes, a word for each base that marks where it matches; padded by a word."""
    planes = np.zeros((len(codes) // 64 + 3, 4), np.uint64)
    for word in range((len(codes) + 63) // 64):
        a = c = g = t = np.int64(0)
        for bit in range(min(64, len(codes) - 64 * word)):
            bases = np.int64(BASE_BITS[codes[64 * word + bit]])
            a |= (bases & 1) << bit
            c |= (bases >> 1 & 1) << bit
            g |= (bases >> 2 & 1) << bit
            t |= (bases >> 3) << bit
        planes[word + 1, 0], planes[word + 1, 1] = a, c
        planes[word + 1, 2], planes[word + 1, 3] = g, t
    return planes


@inlined
def _load_patterns(
    planes: np.ndarray, ends: np.ndarray, lengths: np.ndarray, words: int
) -> np.ndarray:
    """Match masks by word, base and lane. Rows above a pattern match anything."""
    masks = np.empty((words, 4, HITS_PER_READ), np.int64)
    for lane in range(HITS_PER_READ):
        for word in range(words):
            bases = lengths[lane] - 64 * (words - 1 - word)
            start = ends[lane] - 64 * (words - word) + 64 if bases > 0 else 0
            padding = 0 if bases >= 64 else -1 if bases <= 0 else (1 << (64 - bases)) - 1
            shift = np.uint64(start & 63)
            for base in range(4):
                low, high = planes[start >> 6, base], planes[(start >> 6) + 1, base]
                bits = low >> shift | (high << np.uint64(1)) << (np.uint64(63) - shift)
                masks[word, base, lane] = np.int64(bits) | padding
    return masks


@inlined
def _matches(masks: np.ndarray, word: int, bases: int) -> Lanes:
    """The rows that match any of the bases."""
    some = filled(np.int64(0), HITS_PER_READ)
    for base in range(4):
        some = some | (
            load(masks, (4 * word + base) * HITS_PER_READ, HITS_PER_READ) & -(bases >> base & 1)
        )
    return some


@inlined
def _key(overlap: Lanes, edits: Lanes, tail: Lanes) -> Lanes:
    return ((((overlap - edits - edits) << _BITS) + overlap) << _BITS) + tail


@kernel
def overlap_distances(
    spacer: np.ndarray,
    planes: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    edits: np.ndarray,
    overlaps: np.ndarray,
    tails: np.ndarray,
) -> None:
    """Compare the spacer with the stretches of the planes that have these ends and lengths.

    There is one stretch for each hit; one of length 0 overlaps nothing. `tails` gets how many of a
    stretch's bases lie beyond the overlap's end.
    """
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    words = (longest + 63) // 64
    masks = _load_patterns(planes, ends, lengths, words)
    # How each column differs from the one before, at the bottom of the last word that was swept.
    carries = np.empty((len(spacer) + 1) * HITS_PER_READ, np.int64)
    zero, heights = filled(np.int64(0), HITS_PER_READ), load(lengths, 0, HITS_PER_READ)
    best, distance, row = zero, zero, heights - 64 * words
    for word in range(words):
        plus, minus = zero, zero
        for column, code in enumerate(spacer):
            if code < 4:
                matches = load(masks, (4 * word + code) * HITS_PER_READ, HITS_PER_READ)
            else:
                matches = _matches(masks, word, int(BASE_BITS[code]))
            carry = load(carries, column * HITS_PER_READ, HITS_PER_READ) if word else zero
            plus, minus, rise, fall = myers_step(matches, plus, minus, carry & 1, carry >> 63)
            store(carries, column * HITS_PER_READ, rise | fall << 63)
        for _ in range(64):
            distance, row = distance + (plus & 1) - (minus & 1), row + 1
            plus, minus = plus >> 1, minus >> 1
            best = maximum(best, _key(minimum(row, len(spacer)), distance, heights - row))
    distance = zero
    for column in range(len(spacer) if words else 0):
        carry = load(carries, column * HITS_PER_READ, HITS_PER_READ)
        distance = distance + (carry & 1) - (carry >> 63)
        best = maximum(best, _key(minimum(heights, column + 1), distance, zero))
    store(carries, 0, best)
    for lane in range(HITS_PER_READ):
        overlaps[lane], tails[lane] = carries[lane] >> _BITS & _MASK, carries[lane] & _MASK
        edits[lane] = (overlaps[lane] - (carries[lane] >> 2 * _BITS)) // 2
