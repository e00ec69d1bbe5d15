"""Smith-Waterman scores of a read's spacers against its hits', one in each lane."""

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.lanes import filled, load, maximum, saturating_add, store
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ as _LANES
from q2_its2vec.core.step2_search.targets import Targets

MATCH, MISMATCH, GAP_OPEN, GAP_EXTEND = 3, 4, 8, 2
# Only so much of either sequence is read, which bounds the time.
LONGEST = 600
# A cell is one byte, counted up from its least value. Chance reaches a third of the greatest score.
GREATEST_SCORE, _ZERO = 255, -128


def align_locally(targets: Targets, hits: Hits, reads: np.ndarray) -> np.ndarray:
    """For these reads, the local alignment score of each hit that counts."""
    spans, has_motif = hits.windows[reads], hits.has_motif[reads, None]
    # A read without rRNA may be either spacer.
    is_missing = ~has_motif & (spans[..., 1] == spans[..., 0])
    spans = np.where(is_missing[..., None], spans[:, ::-1], spans)
    windows = targets.windows[hits.rows[reads]] * (hits.distances[reads] < FAR)[..., None, None]
    scores = local_scores(
        hits.codes,
        spans.reshape(-1, 2),
        targets.codes,
        windows.swapaxes(1, 2).reshape(-1, _LANES, 2),
    ).reshape(-1, 2, _LANES)
    return np.where((hits.spacers[reads] == 3) & has_motif, scores.sum(axis=1), scores.max(axis=1))


def local_scores(
    codes: np.ndarray, spans: np.ndarray, target_codes: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    """Score each span of the codes against its own row of windows in the targets' codes."""
    scores = np.empty((len(spans), _LANES), np.int8)
    profile, table = (
        np.empty((5, LONGEST, _LANES), np.int8),
        np.empty(2 * LONGEST * _LANES, np.int8),
    )
    _score(codes, spans.copy(), target_codes, windows.copy(), profile, table, scores)
    return scores.astype(np.int32) - _ZERO


@in_place
def _score(
    codes: np.ndarray,
    spans: np.ndarray,
    target_codes: np.ndarray,
    windows: np.ndarray,
    profile: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
) -> None:
    zero = filled(np.int8(_ZERO), _LANES)
    for row in range(len(spans)):
        spacer, width = codes[spans[row, 0] : spans[row, 1]][:LONGEST], 0
        for lane in range(_LANES if len(spacer) else 0):
            width = max(width, min(windows[row, lane, 1] - windows[row, lane, 0], LONGEST))
        for at in range(0, width * _LANES, _LANES):
            store(table, 2 * at, zero)
            store(table, 2 * at + _LANES, zero)
            for base in range(5):
                store(profile, base * LONGEST * _LANES + at, filled(np.int8(-MISMATCH), _LANES))
        for lane in range(_LANES):
            target = target_codes[windows[row, lane, 0] : windows[row, lane, 1]][:width]
            for column, code in enumerate(target):
                if code < 4:
                    profile[code, np.uint64(column), lane] = MATCH
        best = zero
        for code in spacer:
            gains, diagonal, across = min(code, 4) * LONGEST * _LANES, zero, zero
            for at in range(0, width * _LANES, _LANES):
                down = load(table, 2 * at + _LANES, _LANES)
                cell = maximum(saturating_add(diagonal, load(profile, gains + at, _LANES)), down)
                best, diagonal = maximum(best, cell), load(table, 2 * at, _LANES)
                store(table, 2 * at, maximum(cell, across))
                opened = saturating_add(cell, -GAP_OPEN)
                store(table, 2 * at + _LANES, maximum(saturating_add(down, -GAP_EXTEND), opened))
                across = maximum(saturating_add(across, -GAP_EXTEND), opened)
        store(scores, row * _LANES, best)
