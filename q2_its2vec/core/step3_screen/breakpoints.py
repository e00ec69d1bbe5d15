"""Where a read may change its template.

A read is suspect if it has a second copy of 5.8S, or if it shares its nearest hit's k-mers at one
end and not at the other.
"""

import numpy as np

from q2_its2vec.core.compiled import in_place, int64
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.targets import Targets

_K = 8
# The k-mers of the shortest part, which has 50 bases.
_FEWEST = 50 - _K + 1
# Nearer than this, one reference explains the whole read.
_LEAST_DISTANCE = 0.03
# How sharp the change in the share of k-mers must be, and how much less the poorer part must have.
# About one sound read in ten passes, of a sample with many new species.
_LEAST_CHANGE, _MOST_RATIO = 5.0, 0.3


def suspect_breakpoints(targets: Targets, hits: Hits) -> np.ndarray:
    """Each suspect read's breakpoint; 0 for the others."""
    breakpoints, nearest = hits.second_copies.copy(), hits.nearest(hits.rows)
    is_far = hits.nearest(hits.distances) >= _LEAST_DISTANCE
    reads = np.flatnonzero((breakpoints == 0) & (nearest >= 0) & is_far)
    places, own = np.zeros(len(reads), np.int64), hits.windows[reads]
    held, kmers = np.zeros(4**_K, np.bool_), np.empty((2, 2, 2 * LONGEST_SPACER + 1), np.uint32)
    _find_changes(
        hits.codes,
        own,
        targets.codes,
        targets.windows[nearest[reads]],
        held,
        kmers[0],
        kmers[1],
        places,
    )
    breakpoints[reads] = np.where(places, places + own[:, 0, 0] - hits.offsets[reads], 0)
    return breakpoints


@in_place
def _find_changes(
    codes: np.ndarray,
    windows: np.ndarray,
    hit_codes: np.ndarray,
    hit_windows: np.ndarray,
    held: np.ndarray,
    own: np.ndarray,
    theirs: np.ndarray,
    places: np.ndarray,
) -> None:
    for read in range(len(places)):
        count, kmers = _kmers(codes, windows[read], own), own[0]
        hit_kmers = theirs[0, : _kmers(hit_codes, hit_windows[read], theirs)]
        for kmer in hit_kmers:
            held[kmer] = True
        # Each k-mer gives way to the number that are shared up to it.
        total = 0
        for place in range(count):
            total = kmers[place] = total + held[kmers[place]]
        for kmer in hit_kmers:
            held[kmer] = False
        best, left = 0.0, 0
        for size in range(_FEWEST, count - _FEWEST + 1):
            # The usual statistic for one change in a mean.
            excess = float(int64(kmers[size - 1]) * count - total * size)
            if excess * excess > best * (size * (count - size) * count):
                best, left = excess * excess / (size * (count - size) * count), size
        if best >= _LEAST_CHANGE:
            before, after = kmers[left - 1] / left, (total - kmers[left - 1]) / (count - left)
            if min(before, after) <= _MOST_RATIO * max(before, after):
                places[read] = (int64(own[1, left - 1]) + own[1, left] - _K) // 2


@in_place
def _kmers(codes: np.ndarray, windows: np.ndarray, found: np.ndarray) -> int:
    """Count two windows' unambiguous k-mers; write them, and their ends from the first's start."""
    count = np.uint64(0)
    for spacer in range(2):
        recent, run, origin = 0, 0, windows[spacer, 0] - windows[0, 0]
        for place, code in enumerate(codes[windows[spacer, 0] : windows[spacer, 1]], origin + 1):
            run, recent = run + 1 if code < 4 else 0, recent << 2 | code & 3
            found[0, count], found[1, count] = recent & (4**_K - 1), place
            count += np.uint64(run >= _K)
    return int64(count)
