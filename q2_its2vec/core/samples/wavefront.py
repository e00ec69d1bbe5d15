"""The edits between a read and a consensus, in time that grows with their number.

Each front holds how far along the consensus so many edits reach on each diagonal (Ukkonen 1985).
A diagonal is a place in the read less that in the consensus. Either may overhang at either end.
"""

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.samples.words import leading_matches, word_at

# Each is also the step from the diagonal before the edit to the one after it.
DELETION, SUBSTITUTION, INSERTION = -1, 0, 1
MOST_EDITS, _DIAGONALS = 600, 256
# A diagonal is given up when it is so many bases behind the best.
_LAG = 32
# Unrelated sequences take an edit every two bases.
_BASES_PER_EDIT, _FREE_EDITS = 3, 12
_NOWHERE = -(1 << 20)


def workspace() -> tuple[np.ndarray, np.ndarray]:
    """Room for the fronts and the path of `align`."""
    return np.empty((MOST_EDITS + 1, _DIAGONALS), np.int32), np.empty((MOST_EDITS + 2, 3), np.int32)


@in_place
def align(
    read: np.ndarray,
    consensus: np.ndarray,
    diagonal: int,
    slack: int,
    most_edits: int,
    fronts: np.ndarray,
    path: np.ndarray,
) -> int:
    """Count the edits of an alignment that starts within `slack` of a diagonal; -1 if none fits.

    `path` gets rows of (place in the consensus, place in the read, kind): the start, each edit,
    and the end.
    """
    middle = _DIAGONALS // 2
    origin, spread = diagonal - middle, min(slack, middle // 2)
    low = max(middle - spread, 1 - len(consensus) - origin)
    high = min(middle + spread, len(read) - 1 - origin)
    edits, last, entry = 0, -1, max(-diagonal, 0)
    while low <= high:
        best = _NOWHERE
        for k in range(low, high + 1):
            if edits:
                place = max(fronts[edits - 1, k], fronts[edits - 1, k + 1]) + 1
                place = max(place, fronts[edits - 1, k - 1])
            else:
                place = max(-origin - k, 0)
            limit, run = min(len(consensus), len(read) - origin - k), 8
            while run == 8 and place < limit:
                run = leading_matches(word_at(consensus, place), word_at(read, place + origin + k))
                place += run
            place = min(place, limit)
            fronts[edits, k] = place
            if place == limit and (last < 0 or place > fronts[edits, last]):
                last = k
            best = max(best, place)
        if last >= 0:
            break
        while fronts[edits, low] < best - _LAG:
            low += 1
        while fronts[edits, high] < best - _LAG:
            high -= 1
        allowed = min(_FREE_EDITS + (best - entry) // _BASES_PER_EDIT, most_edits, MOST_EDITS)
        if edits >= allowed or low < 2 or high > _DIAGONALS - 3:
            break
        fronts[edits, low - 2] = fronts[edits, low - 1] = _NOWHERE
        fronts[edits, high + 1] = fronts[edits, high + 2] = _NOWHERE
        edits, low, high = edits + 1, low - 1, high + 1
    if last < 0:
        return -1
    k, place = last, fronts[edits, last]
    path[edits + 1, 0], path[edits + 1, 1], path[edits + 1, 2] = place, place + origin + k, 0
    for edit in range(edits, 0, -1):
        kind, reach = SUBSTITUTION, fronts[edit - 1, k] + 1
        if fronts[edit - 1, k + 1] + 1 > reach:
            kind, reach = DELETION, fronts[edit - 1, k + 1] + 1
        if fronts[edit - 1, k - 1] > reach:
            kind = INSERTION
        k -= kind
        place = fronts[edit - 1, k]
        path[edit, 0], path[edit, 1], path[edit, 2] = place, place + origin + k, kind
    path[0, 0], path[0, 1], path[0, 2] = max(-origin - k, 0), max(origin + k, 0), 0
    return edits
