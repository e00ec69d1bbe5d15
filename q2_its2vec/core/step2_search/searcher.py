"""A read's nearest references: the index proposes them and alignment measures them."""

from __future__ import annotations

from copy import copy

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step1_spacers.locate import Located
from q2_its2vec.core.step1_spacers.spacers import beside_5_8s, has_both_spacers
from q2_its2vec.core.step2_search.alignment import align
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.index import (
    build_index,
    look_up,
)
from q2_its2vec.core.step2_search.labels import set_labels
from q2_its2vec.core.step2_search.overhangs import cut_long_flanks, cut_overhangs, long_flanks
from q2_its2vec.core.step2_search.targets import Targets
from q2_its2vec.core.step2_search.trimmed_reads import anchor_trimmed_reads

BATCH = 2000


class Searcher:
    """Finds hits in one reference."""

    def __init__(self, reference: Reference) -> None:
        self.reference, spans = reference, reference.spacers.spans
        self._index = build_index(reference.sequences, spans, reference.nodes)
        self.targets = Targets.of(reference)

    def preferring(self, weights: np.ndarray | None) -> Searcher:
        """A searcher that keeps, of more equal hits than fit, those whose taxa weigh most."""
        if weights is None:
            return self
        other, doublings = copy(self), np.log2(weights[self.reference.nodes])
        other._index = self._index._replace(
            preferences=(128 + doublings).clip(0, 255).astype(np.uint8)
        )
        return other

    def search(self, located: Located, left_out: np.ndarray | None = None) -> Hits:
        """Find and align each read's hits, as if its range of `left_out` rows were not there."""
        hits = Hits.blank(located, left_out)
        anchored = beside_5_8s(hits.codes, hits.offsets, hits.spans) & hits.has_motif[:, None]
        flanked, inner = long_flanks(hits, anchored)
        if len(inner):
            spans = np.zeros_like(hits.spans)
            spans[flanked.any(axis=1)] = inner
            look_up(self._index, hits._replace(spans=spans))
            cut_long_flanks(self.targets, hits, flanked)
        if self.reference.has_one_spacer:
            self._keep_one_spacer(hits)
        look_up(self._index, hits)
        anchor_trimmed_reads(self.targets, hits, anchored)
        align(self.targets, hits, anchored)
        if (cut := cut_overhangs(self.targets, hits)).any():
            self._search_again(hits, cut, anchored)
        set_labels(self.reference.membership, hits)
        is_its2 = ~hits.has_motif & ~anchored[:, 1] & (hits.nearest(hits.spacers) == 2)
        hits.spans[is_its2] = hits.spans[is_its2, ::-1]
        return hits

    def _keep_one_spacer(self, hits: Hits) -> None:
        """The other spacer of a whole read would count as a poor match to every reference."""
        whole, shares = has_both_spacers(hits.spans), []
        for kept in np.eye(2, dtype=np.int32):
            alone = hits._replace(spans=hits.spans * kept[:, None] * whole[:, None, None])
            look_up(self._index, alone)
            shares.append(hits.kmer_shares[whole, 0])
        hits.spans[whole, np.argmin(shares, axis=0)] = 0

    def _search_again(self, hits: Hits, chosen: np.ndarray, anchored: np.ndarray) -> None:
        again = hits.take(chosen)
        look_up(self._index, again)
        align(self.targets, again, anchored[chosen])
        found = Hits._fields.index("distant")
        for column, values in zip(hits[found:], again[found:], strict=True):
            column[chosen] = values

    def search_references(self, rows: np.ndarray) -> Hits:
        """The hits of these references among the others."""
        strands, spans, second_copies = (column[rows] for column in self.reference.spacers)
        reads = self.reference.sequences.take(rows)
        located = Located(reads, np.ones_like(strands), spans, strands != 0, second_copies)
        return self.search(located, np.column_stack([rows, rows + 1]))


def nearest_others(reference: Reference, n_jobs: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Each reference's hits among the others, best first (-1 pads), and their identities."""
    searcher, rows = Searcher(reference), np.arange(len(reference.nodes))

    def search(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits = searcher.search_references(block)
        # A few bases at one end agree by chance.
        counts = 2 * hits.overlaps > hits.overlaps.max(axis=1, keepdims=True)
        identities = hits.identities * counts
        order = np.argsort(-identities, axis=1, kind="stable")
        others = np.where(counts, hits.rows, -1)
        return np.take_along_axis(others, order, 1), np.take_along_axis(identities, order, 1)

    blocks = np.array_split(rows, 1 + len(rows) // BATCH)
    others, identities = zip(*map_threads(search, blocks, n_jobs), strict=True)
    return np.concatenate(others), np.concatenate(identities).astype(np.float32)
