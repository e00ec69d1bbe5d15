"""Cutting off what runs on beyond every near reference's spacer: adapters, unknown flanks, junk."""

import numpy as np

from q2_its2vec.core.step1_spacers.gaps import next_gap
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER, has_both_spacers
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.targets import Targets

# Only a hit that was aligned from end to end shows where the spacer ends.
_WELL_COVERED = 0.9
# Hits that lag by no more are near enough to show how long it may be.
_LAG = 0.05
# A cut keeps a few bases more, and is worth a second search only if it removes many.
_KEPT, _LEAST_CUT = 10, 40
# Few spacers are longer. If one that is has no rRNA to end it, the bases beside 5.8S are looked up
# first, so that a long flank is cut before it costs any time.
_USUAL_SPACER, _BESIDE_5_8S = 500, 120
# The hits that share so much, of the k-mers that the best one does, then show the length.
_SHARE_OF_THE_BEST = 0.7


def cut_overhangs(targets: Targets, hits: Hits) -> np.ndarray:
    """Shorten the spans that rRNA bounds at one end only; return which reads had one cut."""
    is_open = _open_ends(hits)
    is_open &= (~hits.distant & (hits.nearest(hits.covered) >= _WELL_COVERED))[:, None]
    reads = np.flatnonzero(is_open.any(axis=1))
    near = hits.distances[reads] <= hits.nearest(hits.distances)[reads, None] + _LAG
    guides = near[:, None] & (hits.spacer_overlaps[reads] > 0) & is_open[reads, :, None]
    cut = np.zeros(len(is_open), np.bool_)
    cut[_cut(targets, hits, reads, guides)] = True
    return cut


def long_flanks(hits: Hits, anchored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which spacers seem to run on into a long flank, and those reads' spans beside 5.8S."""
    flanked = anchored & (np.diff(hits.spans)[..., 0] > _USUAL_SPACER) & _open_ends(hits)
    spans = hits.spans[flanked.any(axis=1)]
    spans[:, 0, 0] = np.maximum(spans[:, 0, 0], spans[:, 0, 1] - _BESIDE_5_8S)
    spans[:, 1, 1] = np.minimum(spans[:, 1, 1], spans[:, 1, 0] + _BESIDE_5_8S)
    return flanked, spans


def cut_long_flanks(targets: Targets, hits: Hits, flanked: np.ndarray) -> None:
    """Shorten those spacers, by hits that were looked up from beside 5.8S."""
    reads = np.flatnonzero(flanked.any(axis=1))
    shares = hits.kmer_shares[reads]
    near = (shares >= _SHARE_OF_THE_BEST * shares[:, :1]) & (shares > 0)
    _cut(targets, hits, reads, near[:, None] & flanked[reads, :, None])


def _open_ends(hits: Hits) -> np.ndarray:
    """Which spans have rRNA at one end, and none at the other."""
    starts, ends = hits.spans[..., 0], hits.spans[..., 1]
    is_open = (starts == 0) != (ends == np.diff(hits.offsets)[:, None])
    is_open |= (ends - starts == LONGEST_SPACER) & has_both_spacers(hits.spans)[:, None]
    present: np.ndarray = is_open & (ends > starts) & hits.has_motif[:, None]
    return present


def _cut(targets: Targets, hits: Hits, reads: np.ndarray, guides: np.ndarray) -> np.ndarray:
    """Cut to the longest of the guides, by read, spacer and hit; return the reads that were cut."""
    longest = (targets.places[hits.rows[reads], :2, 1].swapaxes(1, 2) * guides).max(axis=2)
    excess = np.diff(hits.spans[reads])[..., 0] - longest - _KEPT
    numbers, spacers = np.nonzero((longest > 0) & (excess >= _LEAST_CUT))
    excess, reads = excess[numbers, spacers], reads[numbers]
    # The halves of a joined pair may overlap, and are longer for that.
    windows = (hits.spans[reads, spacers] + hits.offsets[reads, None]).tolist()
    whole = np.array([next_gap(hits.codes, *each)[0] == each[1] for each in windows], np.bool_)
    reads, spacers, excess = reads[whole], spacers[whole], excess[whole]
    starts, ends = hits.spans[reads, spacers].T
    at_start = (starts == 0) | ((ends < np.diff(hits.offsets)[reads]) & (spacers == 0))
    hits.spans[reads, spacers, np.where(at_start, 0, 1)] += np.where(at_start, excess, -excess)
    return reads
