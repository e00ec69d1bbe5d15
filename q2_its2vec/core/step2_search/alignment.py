"""Aligning each read with its candidates, spacer by spacer.

Two spacers add up. Where the read or the candidate has only one, and it might be either, the
better pairing counts. Differences in 5.8S count against a candidate, but likeness there never
counts for it, since other kingdoms share that.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.edit_distance import bases_at, bit_planes, overlap_distances
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import CANDIDATES
from q2_its2vec.core.step2_search.local_alignment import local_scores

_LEAST_OVERLAP = 30
# Chance does not give a candidate whose bases outnumber four times its edits by this much.
_BEYOND_CHANCE = 30
_BOTH_SPACERS = 3


class Targets(NamedTuple):
    """The references' codes, the same as bit planes, their spacers' (start, end), their reach."""

    codes: np.ndarray
    planes: np.ndarray
    windows: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, sequences: Sequences, spans: np.ndarray, reach: np.ndarray) -> Targets:
        """Prepare references. A lone spacer stands in both places."""
        missing = spans[:, :, 0] == spans[:, :, 1]
        spans = np.where(missing[:, :, None], spans[:, ::-1], spans)
        windows = spans + sequences.offsets[:-1, None, None]
        return cls(sequences.codes, bit_planes(sequences.codes), windows, reach)


class _Pairing(NamedTuple):
    """Where each candidate's stretch lies, and how a stretch of the read compares with it."""

    ends: np.ndarray
    lengths: np.ndarray
    edits: np.ndarray
    overlaps: np.ndarray


@inlined
def _new_pairing() -> _Pairing:
    places, counts = np.empty((2, CANDIDATES), np.int64), np.empty((2, CANDIDATES), np.int32)
    return _Pairing(places[0], places[1], counts[0], counts[1])


@inlined
def _pair_up(targets: Targets, hits: Hits, read: int, spacer: int, pairing: _Pairing) -> np.ndarray:
    """Write where the candidates' ITS1 or ITS2 lie; return the read's to compare with."""
    for lane, row in enumerate(hits.rows[read]):
        pairing.ends[lane] = targets.windows[row, spacer, 1] if row >= 0 else 0
        pairing.lengths[lane] = (
            pairing.ends[lane] - targets.windows[row, spacer, 0] if row >= 0 else 0
        )
    start, end = hits.spans[read, spacer if hits.has_motif[read] else 0]
    start, end = start + hits.offsets[read], end + hits.offsets[read]
    while start < end and hits.codes[start] > 3:
        start += 1
    while start < end and hits.codes[end - 1] > 3:
        end -= 1
    bases: np.ndarray = hits.codes[start:end]
    return bases


@inlined
def _adds_up(targets: Targets, hits: Hits, read: int, row: int) -> bool:
    has_two = row >= 0 and targets.windows[row, 0, 1] != targets.windows[row, 1, 1]
    return bool(hits.has_motif[read] and has_two)


@kernel
def align(targets: Targets, hits: Hits) -> None:
    """Fill in edits, overlaps, spacers and distances, and mark the distant reads."""
    pairing = _new_pairing()
    ends, lengths, edits, overlaps = pairing
    for read, rows in enumerate(hits.rows):
        all_edits, all_overlaps = hits.edits[read], hits.overlaps[read]
        for spacer in range(2):
            bases = _pair_up(targets, hits, read, spacer, pairing)
            if not len(bases):
                continue
            overlap_distances(bases, targets.planes, ends, lengths, edits, overlaps)
            # A run of N in the read, which masks bases or joins a pair, is no difference.
            blanks = 0
            for place in range(len(bases)):
                blanks += bases_at(bases, place) == 0
            for lane, row in enumerate(rows):
                edits[lane] = max(edits[lane] - blanks, 0)
                overlaps[lane] = max(overlaps[lane] - blanks, 0)
                if _adds_up(targets, hits, read, row):
                    all_edits[lane] += edits[lane]
                    all_overlaps[lane] += overlaps[lane]
                    hits.spacers[read, lane] |= 1 << spacer
                elif overlaps[lane] - 2 * edits[lane] > all_overlaps[lane] - 2 * all_edits[lane]:
                    all_edits[lane], all_overlaps[lane] = edits[lane], overlaps[lane]
                    hits.spacers[read, lane] = 1 << spacer
        _add_gene_edits(targets, hits, read, pairing)
        _set_distances(targets, hits, read)


@inlined
def _add_gene_edits(targets: Targets, hits: Hits, read: int, pairing: _Pairing) -> None:
    """Where both have all of 5.8S, add the edits in it beyond the fewest of any candidate."""
    ends, lengths, edits, overlaps = pairing
    whole = 0
    for lane, row in enumerate(hits.rows[read]):
        has_gene = hits.spacers[read, lane] == _BOTH_SPACERS
        ends[lane] = targets.windows[row, 1, 0] if has_gene else 0
        lengths[lane] = ends[lane] - targets.windows[row, 0, 1] if has_gene else 0
        whole += has_gene
    if whole:
        origin = hits.offsets[read]
        gene = hits.codes[origin + hits.spans[read, 0, 1] : origin + hits.spans[read, 1, 0]]
        overlap_distances(gene, targets.planes, ends, lengths, edits, overlaps)
        fewest = len(gene)
        for lane in range(CANDIDATES):
            fewest = min(fewest, edits[lane]) if overlaps[lane] > len(gene) // 2 else fewest
        for lane in range(CANDIDATES):
            hits.edits[read, lane] += max(edits[lane] - fewest, 0)


@inlined
def _set_distances(targets: Targets, hits: Hits, read: int) -> None:
    longest = _LEAST_OVERLAP
    for overlap in hits.overlaps[read]:
        longest = max(longest, overlap)
    hits.distant[read] = True
    for lane, row in enumerate(hits.rows[read]):
        edits, overlap = hits.edits[read, lane], hits.overlaps[read, lane]
        # Covering less than another candidate does costs little at first, and at last all.
        missed = (1 - overlap / longest) ** 2
        distance = edits / max(overlap, 1) + FAR * missed * (1 + missed) / 2
        counts = overlap > 0 and distance < targets.reach[row]
        hits.distances[read, lane] = distance if counts else FAR
        if counts and overlap - 4 * edits >= _BEYOND_CHANCE:
            hits.distant[read] = False


@kernel
def align_distant(targets: Targets, hits: Hits) -> None:
    """Fill in local alignment scores for the distant reads."""
    pairing, scores = _new_pairing(), np.empty(CANDIDATES, np.int16)
    for read, rows in enumerate(hits.rows):
        for spacer in range(2 if hits.distant[read] and rows[0] >= 0 else 0):
            bases = _pair_up(targets, hits, read, spacer, pairing)
            if not len(bases):
                continue
            local_scores(bases, targets.codes, pairing.ends, pairing.lengths, scores)
            for lane, row in enumerate(rows):
                if hits.distances[read, lane] >= FAR:
                    continue
                if _adds_up(targets, hits, read, row):
                    hits.local_scores[read, lane] += scores[lane]
                else:
                    hits.local_scores[read, lane] = max(hits.local_scores[read, lane], scores[lane])
