"""From edits and overlaps to one distance, by which hits that cover different bases compare."""

import numpy as np

from q2_its2vec.core.compiled import inlined
from q2_its2vec.core.step2_search.hits import FAR, Hits, has_two_spacers

# A shorter overlap counts as incomplete, whatever the other hits cover.
_LEAST_OVERLAP = 30
# Chance does not give a hit whose bases outnumber four times its edits by this much.
_BEYOND_CHANCE = 30
# What it adds to a distance that a reference has none of the read's bases, for being N or of the
# other spacer. Half of it is under one edit, so it only settles ties for the complete reference.
_UNSEEN = 0.004
# Keeps the ratio of two distances near 1 while both are a few edits.
_FEW_EDITS = 0.02
# Two spacers together are seldom more than twice as far as one; nor is one under a quarter of both.
_MOST_RATIO, _LEAST_SHARE = 2.0, 0.25


@inlined
def set_distances(
    hits: Hits, read: int, reach: np.ndarray, unknown: np.ndarray, possible: np.ndarray
) -> None:
    """Fill in a read's distances and `covered`, and whether it is distant.

    By spacer and hit, `unknown` counts the N that were aligned, and `possible` the bases that could
    have been: the shorter of the read's piece and the hit's spacer.
    """
    overlaps, spacers, distances = (
        hits.spacer_overlaps[read],
        hits.spacers[read],
        hits.distances[read],
    )
    # By the bits of `spacers`.
    longest, whole = (0, 0, 0, 0), -1
    for lane, overlap in enumerate(hits.overlaps[read]):
        its1, its2 = max(longest[1], overlaps[0, lane]), max(longest[2], overlaps[1, lane])
        longest = 0, its1, its2, max(longest[3], overlap)
    has_two = has_two_spacers(hits, read)
    for lane, overlap in enumerate(hits.overlaps[read]):
        expected = max(longest[spacers[lane] if has_two else 3], _LEAST_OVERLAP)
        expected = max(expected, possible[0, lane] + possible[1, lane])
        # A few bases beside a long run of N match anything, so N stands in for only so much.
        masked = min(unknown[0, lane] + unknown[1, lane], overlap // 2)
        covered = hits.covered[read, lane] = min((overlap + masked) / expected, 1)
        # Covering less than could be costs little at first, and at last all.
        missed = (1 - covered) ** 2
        distances[lane] = hits.edits[read, lane] / max(overlap, 1) + FAR * missed * (1 + missed) / 2
        distances[lane] += _UNSEEN * min(masked, longest[3] - overlap) / expected
        if spacers[lane] == 3 and (whole < 0 or distances[lane] < distances[whole]):
            whole = lane
    hits.distant[read] = True
    for lane, row in enumerate(hits.rows[read]):
        edits, overlap = hits.edits[read, lane], hits.overlaps[read, lane]
        if has_two and whole >= 0 and 0 < spacers[lane] < 3:
            _scale_to_both_spacers(hits, read, lane, whole, longest[spacers[lane]] / longest[3])
        if not overlap or distances[lane] >= reach[row]:
            distances[lane] = FAR
        elif overlap - 4 * edits >= _BEYOND_CHANCE:
            hits.distant[read] = False


@inlined
def _scale_to_both_spacers(hits: Hits, read: int, lane: int, whole: int, share: float) -> None:
    """A hit of one spacer is taken to differ in the other as the nearest whole hit does."""
    spacer = hits.spacers[read, lane] - 1
    part = hits.spacer_edits[read, spacer, whole] / max(
        hits.spacer_overlaps[read, spacer, whole], 1
    )
    ratio = (hits.distances[read, whole] + _FEW_EDITS) / (part + _FEW_EDITS)
    hits.distances[read, lane] *= min(max(ratio, 1), _MOST_RATIO)
    hits.distances[read, lane] += _UNSEEN * (1 - share)
    hits.kmer_shares[read, lane] = min(hits.kmer_shares[read, lane] / max(share, _LEAST_SHARE), 1)
