"""Reads that were trimmed to one spacer, as by ITSx, and so have no rRNA to say which it is.

Such a read would be aligned in full with both spacers of each hit. But if its end is that of a good
hit's spacer, at 5.8S, it is known to be that spacer, and a band will do.
"""

import numpy as np

from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.patterns import WORD, Patterns
from q2_its2vec.core.step2_search.targets import Targets

_BEST_HITS = 6
# Programs differ by a few bases on where 5.8S begins and ends.
_MOST_SHIFT = 6
# Each step doubles a run of matches. By chance, one read in a million has a run of 16.
_DOUBLINGS = (1, 2, 4, 8)


def anchor_trimmed_reads(targets: Targets, hits: Hits, anchored: np.ndarray) -> None:
    """Mark the reads without rRNA that reach 5.8S, and move the span of an ITS2 to its place."""
    reads = np.flatnonzero(~hits.has_motif & (hits.spans[:, 0, 1] >= WORD))
    start, end = hits.windows[reads, 0].T
    ends = np.stack([end - WORD, end, start, start + WORD], axis=1).reshape(-1, 2, 2)
    own = Patterns.of(hits.codes, ends, np.array([False, True])).words[1:].view(np.uint32)
    rows = hits.rows[reads, :_BEST_HITS].T
    places = targets.places[rows, :2]
    counts = targets.anchored[rows] & (places[..., 1] >= WORD)
    counts &= ((rows >= 0) & ~targets.has_n[rows])[..., None]
    theirs = targets.words[places[..., 0] - 1].view(np.uint32) * counts[..., None]
    # By base, hit, read and spacer.
    own, theirs = own.T.reshape(4, 1, -1, 2).copy(), np.moveaxis(theirs, -1, 0).copy()
    found = np.zeros((len(reads), 2), np.bool_)
    for shift in range(-_MOST_SHIFT, _MOST_SHIFT + 1):
        runs = np.bitwise_or.reduce(theirs & (own << shift if shift > 0 else own >> -shift))
        for length in _DOUBLINGS:
            runs &= runs >> length
        found |= runs.any(axis=0)
    anchored[reads] = found & ~found[:, ::-1]
    is_its2 = reads[anchored[reads, 1]]
    hits.spans[is_its2] = hits.spans[is_its2, ::-1]
