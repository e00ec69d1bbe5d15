"""Aligning each read with its hits, spacer by spacer.

Two spacers add up. Differences in 5.8S count against a hit, but likeness there never counts for it,
since other kingdoms share that. An N is no evidence either way: it matches anything, and is left
out of the overlap.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step1_spacers.gaps import N, count_ns, next_gap
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER
from q2_its2vec.core.step2_search.distances import set_distances
from q2_its2vec.core.step2_search.edit_distance import bit_planes, overlap_distances
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import HITS_PER_READ
from q2_its2vec.core.step2_search.local_alignment import local_scores
from q2_its2vec.core.step2_search.reach import reach_of

# A hit that counts only nearby is not worth aligning with a smaller share of the read's k-mers.
_SHARE_WITHIN_REACH = 0.1


class Targets(NamedTuple):
    """The references, ready to align.

    Attributes
    ----------
    codes, planes
        Their bases, and the same as bit planes.
    windows
        The (start, end) of their spacers. A sequence without rRNA stands in both places.
    has_n, reach
        Whether each holds an N, and the distance below which it counts.
    """

    codes: np.ndarray
    planes: np.ndarray
    windows: np.ndarray
    has_n: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, reference: Reference) -> Targets:
        """Prepare a reference."""
        codes, offsets = reference.sequences.codes, reference.sequences.offsets
        strands, spans, _ = reference.spacers
        spans = np.where((strands == 0)[:, None, None], spans[:, :1], spans)
        has_n = np.zeros(len(spans), np.bool_)
        has_n[np.searchsorted(offsets, np.flatnonzero(codes == N), "right") - 1] = True
        windows = spans + offsets[:-1, None, None]
        return cls(codes, bit_planes(codes), windows, has_n, reach_of(reference))


class _Lanes(NamedTuple):
    """Where each hit's stretch lies, and how a piece of the read compares with it."""

    ends: np.ndarray
    lengths: np.ndarray
    edits: np.ndarray
    overlaps: np.ndarray
    unknown: np.ndarray


@inlined
def _new_lanes() -> _Lanes:
    places, counts = np.empty((2, HITS_PER_READ), np.int64), np.empty((3, HITS_PER_READ), np.int32)
    return _Lanes(places[0], places[1], counts[0], counts[1], counts[2])


@inlined
def _aim(targets: Targets, hits: Hits, read: int, spacer: int, lanes: _Lanes) -> None:
    """Point the lanes at the hits' ITS1 or ITS2."""
    for lane, row in enumerate(hits.rows[read]):
        near = targets.reach[row] == FAR or hits.kmer_shares[read, lane] >= _SHARE_WITHIN_REACH
        lanes.ends[lane] = targets.windows[row, spacer, 1]
        lanes.lengths[lane] = (row >= 0 and near) * (
            lanes.ends[lane] - targets.windows[row, spacer, 0]
        )


@kernel
def _compare(piece: np.ndarray, targets: Targets, rows: np.ndarray, lanes: _Lanes) -> None:
    """Align a piece with the lanes' stretches, and move the N of both out of the overlaps."""
    tails = lanes.unknown
    overlap_distances(
        piece, targets.planes, lanes.ends, lanes.lengths, lanes.edits, lanes.overlaps, tails
    )
    own = count_ns(piece, 0, len(piece))
    for lane, row in enumerate(rows):
        end, overlap = lanes.ends[lane] - tails[lane], lanes.overlaps[lane]
        theirs = count_ns(targets.codes, end - overlap, end) if targets.has_n[row] else 0
        lanes.unknown[lane] = min(own + theirs, overlap)
        lanes.overlaps[lane] -= lanes.unknown[lane]


@kernel
def align(targets: Targets, hits: Hits) -> None:
    """Fill in edits, overlaps and distances, and mark the distant reads."""
    its1, its2 = both = _new_lanes(), _new_lanes()
    unknown, possible = (
        np.empty((2, HITS_PER_READ), np.int32),
        np.empty((2, HITS_PER_READ), np.int32),
    )
    for read, rows in enumerate(hits.rows):
        codes = hits.codes[hits.offsets[read] : hits.offsets[read + 1]]
        unknown[:], possible[:] = 0, 0
        _aim(targets, hits, read, 0, its1)
        _aim(targets, hits, read, 1, its2)
        for own in range(2 if rows[0] >= 0 else 0):
            start, end = hits.spans[read, own]
            # Beyond a gap there is no telling which spacer the bases are of.
            is_sure = hits.has_motif[read] and next_gap(codes, start, end)[0] == end
            while start < end:
                stop, after = next_gap(codes, start, end)
                piece, start = codes[start:stop], after
                if len(piece) < SHORTEST_SPACER:
                    continue
                for spacer in range(2):
                    if spacer == own or not is_sure:
                        _compare(piece, targets, rows, both[spacer])
                for lane in range(HITS_PER_READ):
                    spacer = own
                    if not is_sure and _score(both[1 - own], lane) > _score(both[own], lane):
                        spacer = 1 - own
                    lanes = both[spacer]
                    hits.spacer_edits[read, spacer, lane] += lanes.edits[lane]
                    hits.spacer_overlaps[read, spacer, lane] += lanes.overlaps[lane]
                    unknown[spacer, lane] += lanes.unknown[lane]
                    possible[spacer, lane] += min(len(piece), lanes.lengths[lane])
        _add_spacers(targets, hits, read, possible)
        _add_gene_edits(targets, hits, read, its1)
        set_distances(hits, read, targets.reach, unknown, possible)


@inlined
def _score(lanes: _Lanes, lane: int) -> int:
    return int(lanes.overlaps[lane] - 2 * lanes.edits[lane])


@inlined
def _add_spacers(targets: Targets, hits: Hits, read: int, possible: np.ndarray) -> None:
    """A reference without rRNA is one spacer, so only the read's better one counts against it."""
    edits, overlaps = hits.spacer_edits[read], hits.spacer_overlaps[read]
    for lane, row in enumerate(hits.rows[read]):
        if (
            targets.windows[row, 0, 1] == targets.windows[row, 1, 1]
            and possible[0, lane]
            and possible[1, lane]
        ):
            worse = int(
                overlaps[0, lane] - 2 * edits[0, lane] >= overlaps[1, lane] - 2 * edits[1, lane]
            )
            edits[worse, lane] = overlaps[worse, lane] = possible[worse, lane] = 0
        hits.edits[read, lane] = edits[0, lane] + edits[1, lane]
        hits.overlaps[read, lane] = overlaps[0, lane] + overlaps[1, lane]
        hits.spacers[read, lane] = (possible[0, lane] > 0) + 2 * (possible[1, lane] > 0)


@inlined
def _add_gene_edits(targets: Targets, hits: Hits, read: int, lanes: _Lanes) -> None:
    """Where both have all of 5.8S, add the edits in it beyond the fewest of any hit."""
    origin, spans = hits.offsets[read], hits.spans[read]
    start, end = origin + spans[0, 1], origin + spans[1, 0]
    if not spans[0, 1] or start >= end or next_gap(hits.codes, start, end)[0] < end:
        return
    for lane, row in enumerate(hits.rows[read]):
        lanes.ends[lane] = targets.windows[row, 1, 0]
        has_gene = hits.spacers[read, lane] == 3
        lanes.lengths[lane] = has_gene * max(lanes.ends[lane] - targets.windows[row, 0, 1], 0)
    _compare(hits.codes[start:end], targets, hits.rows[read], lanes)
    fewest = end - start
    for lane in range(HITS_PER_READ):
        if 2 * lanes.overlaps[lane] > end - start:
            fewest = min(fewest, lanes.edits[lane])
    for lane in range(HITS_PER_READ):
        hits.edits[read, lane] += max(lanes.edits[lane] - fewest, 0)


@kernel
def align_locally(targets: Targets, hits: Hits, reads: np.ndarray) -> np.ndarray:
    """For these reads, the local alignment score of each hit that counts."""
    lanes, scores = _new_lanes(), np.empty(HITS_PER_READ, np.int16)
    totals = np.zeros((len(reads), HITS_PER_READ), np.int32)
    for number, read in enumerate(reads):
        spans = hits.spans[read] + hits.offsets[read]
        for spacer in range(2 if hits.rows[read, 0] >= 0 else 0):
            is_there = spans[spacer, 1] > spans[spacer, 0]
            start, end = spans[spacer if hits.has_motif[read] or is_there else 1 - spacer]
            _aim(targets, hits, read, spacer, lanes)
            local_scores(hits.codes[start:end], targets.codes, lanes.ends, lanes.lengths, scores)
            for lane, score in enumerate(scores):
                if hits.distances[read, lane] >= FAR:
                    continue
                if hits.spacers[read, lane] == 3 and hits.has_motif[read]:
                    totals[number, lane] += score
                else:
                    totals[number, lane] = max(totals[number, lane], score)
    return totals
