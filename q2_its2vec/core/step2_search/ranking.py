"""The rows with the greatest totals, of which one class may have only a few."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, int64
from q2_its2vec.core.lanes import filled, first_mark, load, marks_above, maximum, store

HITS_PER_READ = 32
# More from one class would hide its rivals.
HITS_OF_A_CLASS = 4
# Rows are scanned in blocks, and only in those that were reached.
BLOCK_BITS = 6
SCRAMBLE = 0x9E3779B1

_BLOCK = 1 << BLOCK_BITS
_BUCKETS = 64
_LAST = HITS_PER_READ - 1
_ALL_LANES = (1 << HITS_PER_READ) - 1
_UNSCRAMBLE = pow(SCRAMBLE, -1, 1 << 32)
_LOW = (1 << 32) - 1
# A key is a row's total, its preference, and its scrambled number.
_TOTAL_BIT = 40


class Tally(NamedTuple):
    """Each row's total and whether each block has any, zero between reads; then work space."""

    totals: np.ndarray
    reached: np.ndarray
    blocks: np.ndarray
    buckets: np.ndarray
    links: np.ndarray
    keys: np.ndarray
    owners: np.ndarray

    @classmethod
    def blank(cls, rows: int) -> Tally:
        """For so many rows."""
        blocks = rows // _BLOCK + 2
        return cls(
            np.zeros(blocks * _BLOCK, np.int16),
            np.zeros(blocks, np.uint8),
            np.empty(blocks, np.int64),
            np.zeros(_BUCKETS, np.uint32),
            np.empty((rows + 1, 2), np.uint32),
            np.empty(HITS_PER_READ, np.int64),
            np.empty(HITS_PER_READ, np.int32),
        )


@inlined
def take_best(
    tally: Tally, classes: np.ndarray, preferences: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> None:
    """Write the best rows (-1 pads) and their totals, and clear the tally."""
    count, keys = np.uint64(0), tally.keys
    for block, is_reached in enumerate(tally.reached):
        tally.blocks[count], tally.reached[block] = block * _BLOCK, 0
        count += np.uint64(is_reached)
    blocks, best = tally.blocks[:count], filled(np.int16(0), HITS_PER_READ)
    for block in blocks:
        for first in range(block, block + _BLOCK, HITS_PER_READ):
            best = maximum(best, load(tally.totals, first, HITS_PER_READ))
    # Each lane's best is another row, so enough rows exceed what all lanes do, unless one class
    # has too many of them. Then the floor is lowered.
    floor, ceiling, kept = 0, 0, 0
    for bit in range(14, -1, -1):
        floor += (marks_above(best, floor + (1 << bit)) == _ALL_LANES) << bit
        ceiling += (marks_above(best, ceiling + (1 << bit) - 1) != 0) << bit
    for place in range(HITS_PER_READ):
        keys[place], tally.owners[place] = 0, -1
    while ceiling and kept < HITS_PER_READ:
        _fill_buckets(tally, blocks, floor, ceiling)
        for bucket in range(_BUCKETS - 1, -1, -1):
            link, tally.buckets[bucket] = tally.buckets[bucket] * (kept < HITS_PER_READ), 0
            while link:
                row, link = tally.links[link, 0], tally.links[link, 1]
                # Scrambled, so that a tie too wide for the list is sampled evenly.
                key = int64(tally.totals[row]) << _TOTAL_BIT | int64(preferences[row]) << 32
                key |= int64(row) * SCRAMBLE & _LOW
                if key > keys[_LAST]:
                    kept = _admit(keys, tally.owners, kept, key, classes[row])
        floor, ceiling = floor // 2, floor
    for block in blocks:
        store(tally.totals, block, filled(np.int16(0), _BLOCK))
    for place, key in enumerate(keys):
        rows[place] = (key & _LOW) * _UNSCRAMBLE & _LOW if key else -1
        totals[place] = key >> _TOTAL_BIT


@inlined
def _fill_buckets(tally: Tally, blocks: np.ndarray, floor: int, ceiling: int) -> None:
    """Sort the rows between the two roughly, into linked lists, so that the best come first."""
    count, scale = 0, (_BUCKETS << 16) // (ceiling - floor + 1)
    for block in blocks:
        totals = load(tally.totals, block, _BLOCK)
        marks = marks_above(totals, floor) & ~marks_above(totals, ceiling)
        while marks:
            row, marks, count = block + first_mark(marks), marks & (marks - 1), count + 1
            bucket = np.uint64((tally.totals[np.uint64(row)] - floor) * scale >> 16)
            tally.links[count, 0], tally.links[count, 1] = row, tally.buckets[bucket]
            tally.buckets[bucket] = count


@inlined
def _admit(keys: np.ndarray, owners: np.ndarray, kept: int, key: int, owner: int) -> int:
    """Insert into the descending keys, in place of the worst one or of its full class's worst."""
    members = 0
    for place in range(HITS_PER_READ):
        members += owners[place] == owner
    place = min(kept, _LAST)
    while members >= HITS_OF_A_CLASS and owners[place] != owner:
        place -= 1
    kept += place == kept
    if key > keys[place]:
        while place and keys[place - 1] < key:
            keys[place], owners[place] = keys[place - 1], owners[place - 1]
            place -= 1
        keys[place], owners[place] = key, owner
    return kept
