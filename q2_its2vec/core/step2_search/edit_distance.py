"""Edit distance between a piece of a read and many references' stretches at once, one in each lane.

Either sequence may hang over the other's ends for free, since references are often truncated.
Of all overlaps, the one with most bases less twice its edits is reported. Where both are known to
end at the same place, only a band around that diagonal is filled in.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64
from q2_its2vec.core.lanes import Lanes, filled, load, maximum, minimum, store
from q2_its2vec.core.myers import myers_step
from q2_its2vec.core.sequences.batch import BASE_BITS
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER
from q2_its2vec.core.step2_search.patterns import WORD
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ as _LANES

# The band's least half-width. It widens by one in so many bases, as insertions add up.
_BAND, _BASES_TO_WIDEN = 16, 6
_TOP = WORD - 1
# A key is a cell's score, above its row or column.
_PLACE_BITS = 16
_PLACE = (1 << _PLACE_BITS) - 1


class Comparison(NamedTuple):
    """Each lane's stretch, as in `Patterns`, and how a piece compares with it.

    `tails` is how many of the stretch's bases lie beyond the overlap's end. The rest is work space:
    one word's masks by base, each column's steps along the last row swept, and each word's steps
    down the last column.
    """

    ends: np.ndarray
    lengths: np.ndarray
    edits: np.ndarray
    overlaps: np.ndarray
    tails: np.ndarray
    masks: np.ndarray
    across: np.ndarray
    down: np.ndarray

    @classmethod
    def blank(cls) -> Comparison:
        """Room for pieces and stretches of up to `LONGEST_SPACER` bases."""
        sizes = (1, 1, 1, 1, 1, 5, 2 * LONGEST_SPACER, 2 * (LONGEST_SPACER // WORD + 1))
        room = np.empty((sum(sizes) + 1) * _LANES, np.int32)
        # Lanes that straddle two cache lines load at half the speed.
        room = room[-room.ctypes.data // room.itemsize % _LANES :]
        return cls(*np.split(room, np.cumsum(sizes) * _LANES)[:-1])


@in_place
def overlap_distances(
    piece: np.ndarray, words: np.ndarray, banded: bool, lanes: Comparison
) -> None:
    """Compare the piece with the lanes' stretches. One of length 0 overlaps nothing."""
    longest = 0
    for length in lanes.lengths:
        longest = max(longest, length)
    zero = filled(np.int32(0), _LANES)
    # Words are counted back from the end. The bottom left cell of the last one swept is `corner`.
    count, corner, start, swept, finished = (longest + _TOP) // WORD, zero, 0, 0, 0
    for back in range(count - 1, -1, -1):
        band = _BAND + WORD * back // _BASES_TO_WIDEN if banded else 2 * LONGEST_SPACER
        first = max(len(piece) - WORD * (back + 1) - band, 0)
        end = min(len(piece) - WORD * back + band, len(piece))
        if end <= 0:
            continue
        # The top row is free. Outside the band, each step costs an edit.
        for column in range(swept, end):
            store(lanes.across, 2 * column * _LANES, zero + (back < count - 1))
            store(lanes.across, (2 * column + 1) * _LANES, zero)
        for column in range(start, first):
            corner = corner + _step_across(lanes, column)
        corner, start, swept = corner + WORD * (first > 0), first, end
        _load_masks(words, back, lanes)
        plus, minus = _sweep(piece, first, end, lanes, zero - (first > 0))
        store(lanes.down, 2 * back * _LANES, plus)
        store(lanes.down, (2 * back + 1) * _LANES, minus)
        finished += end == len(piece)
    _best_overlaps(len(piece), start, swept, corner, finished, lanes)


@inlined
def _load_masks(words: np.ndarray, back: int, lanes: Comparison) -> None:
    for lane in range(_LANES):
        word = np.uint64((lanes.ends[lane] - 1 - back) * (lanes.lengths[lane] > WORD * back))
        for base in range(4):
            lanes.masks[base * _LANES + lane] = words[word, base]


@inlined
def _sweep(
    piece: np.ndarray, first: int, end: int, lanes: Comparison, plus: Lanes
) -> tuple[Lanes, Lanes]:
    """Take one word of rows through the columns."""
    minus = zero = plus & 0
    for column in range(first, end):
        base = int64(piece[np.uint64(column)])
        if base >= 4:
            meaning, some = int64(BASE_BITS[base]), zero
            for each in range(4):
                some = some | load(lanes.masks, each * _LANES, _LANES) & -(meaning >> each & 1)
            base = 4
            store(lanes.masks, base * _LANES, some)
        at = 2 * column * _LANES
        plus, minus, rises, falls = myers_step(
            load(lanes.masks, base * _LANES, _LANES),
            plus,
            minus,
            load(lanes.across, at, _LANES),
            load(lanes.across, at + _LANES, _LANES),
        )
        store(lanes.across, at, rises >> _TOP)
        store(lanes.across, at + _LANES, falls >> _TOP)
    return plus, minus


@inlined
def _step_across(lanes: Comparison, column: int) -> Lanes:
    at = 2 * column * _LANES
    return load(lanes.across, at, _LANES) - load(lanes.across, at + _LANES, _LANES)


@inlined
def _best_overlaps(
    length: int, start: int, end: int, distance: Lanes, finished: int, lanes: Comparison
) -> None:
    """Walk along the last row and up the last column, and write the best cell of either."""
    rows = load(lanes.lengths, 0, _LANES)
    in_row = in_column = rows & 0
    for column in range(start, end):
        distance = distance + _step_across(lanes, column)
        score = minimum(rows, column + 1) - distance - distance
        in_row = maximum(in_row, (score << _PLACE_BITS) + (column + 1))
    for back in range(finished):
        plus = load(lanes.down, 2 * back * _LANES, _LANES)
        minus = load(lanes.down, (2 * back + 1) * _LANES, _LANES)
        for _ in range(WORD):
            score = minimum(rows, length) - distance - distance
            in_column = maximum(in_column, (score << _PLACE_BITS) + rows)
            distance, rows = distance - (plus >> _TOP) + (minus >> _TOP), rows - 1
            plus, minus = plus << 1, minus << 1
    store(lanes.edits, 0, in_row)
    store(lanes.tails, 0, in_column)
    for lane in range(_LANES):
        height, across, down = lanes.lengths[lane], lanes.edits[lane], lanes.tails[lane]
        by_row = across >> _PLACE_BITS, min(across & _PLACE, height), 0
        by_column = down >> _PLACE_BITS, min(down & _PLACE, length), height - (down & _PLACE)
        score, overlap, tail = by_row if by_row > by_column else by_column
        lanes.edits[lane], lanes.overlaps[lane] = (overlap - score) >> 1, overlap
        lanes.tails[lane] = tail
