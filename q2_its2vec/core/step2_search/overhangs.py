"""Cutting off what runs on beyond every near reference's spacer: adapters, unknown flanks, junk."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.step1_spacers.gaps import next_gap
from q2_its2vec.core.step2_search.alignment import Targets
from q2_its2vec.core.step2_search.hits import Hits

# Only a hit that was aligned from end to end shows where the spacer ends.
_WELL_COVERED = 0.9
# Hits that lag by no more are near enough to show how long it may be.
_LAG = 0.05
# A cut keeps a few bases more, and is worth a second search only if it removes many.
_KEPT, _LEAST_CUT = 10, 40


@kernel
def cut_overhangs(targets: Targets, hits: Hits) -> np.ndarray:
    """Shorten the spans that rRNA bounds at one end only; return which reads had one cut."""
    cut = np.zeros(len(hits.rows), np.bool_)
    for read, distances in enumerate(hits.distances):
        nearest = distances.argmin()
        if hits.distant[read] or hits.covered[read, nearest] < _WELL_COVERED:
            continue
        length = hits.offsets[read + 1] - hits.offsets[read]
        for spacer in range(2):
            longest = 0
            for lane, row in enumerate(hits.rows[read]):
                if (
                    distances[lane] <= distances[nearest] + _LAG
                    and hits.spacer_overlaps[read, spacer, lane]
                ):
                    longest = max(
                        longest, targets.windows[row, spacer, 1] - targets.windows[row, spacer, 0]
                    )
            start, end = hits.spans[read, spacer]
            excess = end - start - longest - _KEPT
            # The halves of a joined pair may overlap, and are longer for that.
            codes = hits.codes[hits.offsets[read] : hits.offsets[read + 1]]
            if (
                longest
                and excess >= _LEAST_CUT
                and (start == 0) != (end == length)
                and next_gap(codes, start, end)[0] == end
            ):
                cut[read] = True
                hits.spans[read, spacer, 0] += excess * (start == 0)
                hits.spans[read, spacer, 1] -= excess * (end == length)
    return cut
