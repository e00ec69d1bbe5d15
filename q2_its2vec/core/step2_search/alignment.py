"""Aligning each read with its hits, spacer by spacer.

Two spacers add up. Differences in 5.8S count against a hit, but likeness there never counts for it,
since other kingdoms share that. An N is no evidence either way: it matches anything, and is left
out of the overlap.
"""

from __future__ import annotations

import numpy as np

from q2_its2vec.core.compiled import boolean, in_place, inlined, int64
from q2_its2vec.core.lanes import prefetch
from q2_its2vec.core.step1_spacers.gaps import count_ns, has_gap, next_gap
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER, SHORTEST_SPACER
from q2_its2vec.core.step2_search.distances import set_distances
from q2_its2vec.core.step2_search.edit_distance import Comparison, overlap_distances
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ
from q2_its2vec.core.step2_search.targets import GENE, ITS1, ITS2, Targets

# A hit that counts only nearby is not worth aligning with a smaller share of the read's k-mers.
_SHARE_WITHIN_REACH = 0.1
# Such a share of k-mers goes with some 7% of edits, and such a score per base with 25%.
_SHARE_OF_A_RELATIVE, _POOR_SCORE = 0.45, 0.5
# By spacer and hit: edits, overlaps, the N that were aligned, and the bases that could have been.
_EDITS, _OVERLAPS, _UNKNOWN, _POSSIBLE = range(4)


def align(targets: Targets, hits: Hits, anchored: np.ndarray) -> None:
    """Fill in edits, overlaps and distances, and mark the distant reads.

    `anchored` says which of the reads' spacers reach 5.8S.
    """
    sums, piece_counts = np.empty((2, 2, 4, HITS_PER_READ), np.int32)
    _align(targets, hits, anchored, Comparison.blank(), sums, piece_counts)


@in_place
def _align(
    targets: Targets,
    hits: Hits,
    anchored: np.ndarray,
    lanes: Comparison,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for read in range(len(hits.rows)):
        codes, rows = hits.codes[hits.offsets[read] : hits.offsets[read + 1]], hits.rows[read]
        for row in hits.rows[min(read + 1, len(hits.rows) - 1)]:
            prefetch(targets.places, row * targets.places[0].size)
        shares = hits.kmer_shares[read]
        sums.fill(0)
        for own in range(2 if rows[0] >= 0 else 0):
            first, end = int64(hits.spans[read, own, 0]), int64(hits.spans[read, own, 1])
            start = first
            while start < end:
                stop, after = next_gap(codes, start, end)
                # Beyond a gap there is no telling which spacer the bases are of.
                is_sure = (hits.has_motif[read] | anchored[read, own]) & (
                    stop - start == end - first
                )
                piece, start = codes[start:stop], after
                if len(piece) < SHORTEST_SPACER:
                    continue
                for spacer in range(own * is_sure, own + 1 if is_sure else 2):
                    banded = _aim(targets, rows, shares, spacer, lanes)
                    banded &= is_sure and anchored[read, own]
                    _compare(piece, targets, rows, shares, spacer, banded, lanes, counts[spacer])
                _add_piece(counts, own, is_sure, sums)
        _add_spacers(targets, hits, read, sums)
        start, end = int64(hits.spans[read, 0, 1]), int64(hits.spans[read, 1, 0])
        if 0 < start < end <= start + LONGEST_SPACER and not has_gap(codes, start, end):
            _add_gene_edits(targets, hits, read, codes[start:end], lanes, counts[0])
        set_distances(hits, read, targets.reach, sums[:, _UNKNOWN], sums[:, _POSSIBLE])


@in_place
def _aim(
    targets: Targets, rows: np.ndarray, shares: np.ndarray, spacer: int, lanes: Comparison
) -> bool:
    """Point the lanes at the hits' ITS1 or ITS2, and return whether all of those reach 5.8S."""
    anchored = True
    for lane, row in enumerate(rows):
        near = row >= 0 and (targets.reach[row] == FAR or shares[lane] >= _SHARE_WITHIN_REACH)
        anchored &= _aim_lane(targets, row, spacer, near, lanes, lane)
    return anchored


@inlined
def _aim_lane(
    targets: Targets, row: int, stretch: int, counts: bool, lanes: Comparison, lane: int
) -> bool:
    """Point a lane at a stretch, or at none; return whether the band suits it."""
    lanes.ends[lane] = targets.places[row, stretch, 0]
    lanes.lengths[lane] = counts * targets.places[row, stretch, 1]
    for line in range(3):
        prefetch(targets.words, 4 * lanes.ends[lane] - 16 * line - 1)
    # 5.8S ends where ITS2 starts.
    return bool(targets.anchored[row, min(stretch, ITS2)] | (lanes.lengths[lane] == 0))


@in_place
def _compare(
    piece: np.ndarray,
    targets: Targets,
    rows: np.ndarray,
    shares: np.ndarray,
    stretch: int,
    banded: bool,
    lanes: Comparison,
    counts: np.ndarray,
) -> None:
    """Align a piece with the lanes' stretches, and move the N of both out of the overlaps."""
    forward = piece[:: -1 if stretch == ITS2 else 1]
    overlap_distances(forward, targets.words, banded, lanes)
    if banded and _left_the_band(len(piece), shares, lanes):
        overlap_distances(forward, targets.words, boolean(False), lanes)
    own = count_ns(piece, 0, len(piece))
    for lane, row in enumerate(rows):
        unknown, overlap = own, lanes.overlaps[lane]
        if targets.has_n[row]:
            # 5.8S ends where ITS2 starts.
            edge = (
                targets.windows[row, ITS1, 1] if stretch == ITS1 else targets.windows[row, ITS2, 0]
            )
            end = (
                edge + lanes.tails[lane] + overlap if stretch == ITS2 else edge - lanes.tails[lane]
            )
            unknown += count_ns(targets.codes, end - overlap, end)
        unknown = counts[_UNKNOWN, lane] = min(unknown, overlap)
        counts[_EDITS, lane], counts[_OVERLAPS, lane] = lanes.edits[lane], overlap - unknown
        counts[_POSSIBLE, lane] = min(len(piece), lanes.lengths[lane])


@inlined
def _score(counts: np.ndarray, spacer: int, lane: int) -> int:
    return int(counts[spacer, _OVERLAPS, lane] - 2 * counts[spacer, _EDITS, lane])


@inlined
def _left_the_band(bases: int, shares: np.ndarray, lanes: Comparison) -> bool:
    """Whether a hit aligned far worse than its k-mers promise, as after a long insertion."""
    left = False
    for lane, share in enumerate(shares):
        score = lanes.overlaps[lane] - 2 * lanes.edits[lane]
        is_poor = score < _POOR_SCORE * min(bases, lanes.lengths[lane])
        left |= (share >= _SHARE_OF_A_RELATIVE) & is_poor
    return left


@inlined
def _add_piece(counts: np.ndarray, own: int, is_sure: bool, sums: np.ndarray) -> None:
    """A piece counts for its own spacer unless it may be the other, and matches that better."""
    for lane in range(HITS_PER_READ):
        is_other = not is_sure and _score(counts, 1 - own, lane) > _score(counts, own, lane)
        for count in range(4):
            sums[own ^ is_other, count, lane] += counts[own ^ is_other, count, lane]


@inlined
def _add_spacers(targets: Targets, hits: Hits, read: int, sums: np.ndarray) -> None:
    """A reference without rRNA is one spacer, so only the read's better one counts against it."""
    for lane, row in enumerate(hits.rows[read]):
        if targets.is_bare[row] and sums[0, _POSSIBLE, lane] and sums[1, _POSSIBLE, lane]:
            worse = int(_score(sums, 0, lane) >= _score(sums, 1, lane))
            sums[worse, _EDITS, lane] = sums[worse, _OVERLAPS, lane] = 0
            sums[worse, _POSSIBLE, lane] = 0
    for lane in range(HITS_PER_READ):
        for spacer in range(2):
            hits.spacer_edits[read, spacer, lane] = sums[spacer, _EDITS, lane]
            hits.spacer_overlaps[read, spacer, lane] = sums[spacer, _OVERLAPS, lane]
        hits.edits[read, lane] = sums[0, _EDITS, lane] + sums[1, _EDITS, lane]
        hits.overlaps[read, lane] = sums[0, _OVERLAPS, lane] + sums[1, _OVERLAPS, lane]
        hits.spacers[read, lane] = (sums[0, _POSSIBLE, lane] > 0) + 2 * (
            sums[1, _POSSIBLE, lane] > 0
        )


@inlined
def _add_gene_edits(
    targets: Targets, hits: Hits, read: int, gene: np.ndarray, lanes: Comparison, counts: np.ndarray
) -> None:
    """Where both have all of 5.8S, add the edits in it beyond the fewest of any hit."""
    banded = boolean(True)
    for lane, row in enumerate(hits.rows[read]):
        banded &= _aim_lane(targets, row, GENE, hits.spacers[read, lane] == 3, lanes, lane)
    rows, shares = hits.rows[read], hits.kmer_shares[read]
    _compare(gene, targets, rows, shares, int64(GENE), banded, lanes, counts)
    fewest = len(gene)
    for lane in range(HITS_PER_READ):
        if 2 * counts[_OVERLAPS, lane] > len(gene):
            fewest = min(fewest, counts[_EDITS, lane])
    for lane in range(HITS_PER_READ):
        hits.edits[read, lane] += max(counts[_EDITS, lane] - fewest, 0)
