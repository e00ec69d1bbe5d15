"""A read's nearest references: the index proposes them and alignment measures them."""

from __future__ import annotations

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel, map_threads
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import COMPLEMENT, Sequences
from q2_its2vec.core.step1_spacers.motifs import Spacers, find_spacers, has_both_spacers
from q2_its2vec.core.step2_search.alignment import Targets, align, align_distant
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.index import (
    CANDIDATES,
    KmerIndex,
    build_index,
    kmer_scratch,
    rank_candidates,
    sampled_kmers,
)
from q2_its2vec.core.step2_search.reach import reach_of

BATCH = 2000
# With fewer whole sequences than this share, a reference is taken to be of one spacer.
_LEAST_SHARE_WHOLE = 0.1


class Searcher:
    """Finds neighbours in one reference."""

    def __init__(self, reference: Reference) -> None:
        sequences = reference.sequences
        batches = sequences.batches(10 * BATCH)
        spans = np.concatenate([find_spacers(batch, 1).spans for batch in batches])
        self._index = build_index(sequences, spans, reference.nodes)
        self.targets = Targets.of(sequences, spans, reach_of(reference, spans))
        self._has_one_spacer = has_both_spacers(spans).mean() < _LEAST_SHARE_WHOLE

    def propose(self, reads: Sequences, strand: int, left_out: np.ndarray) -> Hits:
        """Look up candidates on one strand or, with 0, on each read's better one.

        `left_out` gives each read a (start, end) range of rows that it must not find.
        """
        strands, spans = find_spacers(reads, strand)
        if self._has_one_spacer:
            # The other spacer of a whole read would count as a poor match to every reference.
            rows = np.flatnonzero(has_both_spacers(spans))
            whole, shares = reads.take(rows), []
            for side in np.eye(2, dtype=np.int32):
                alone = Spacers(strands[rows], spans[rows] * side[:, None])
                shares.append(self._look_up(whole, alone, strand, left_out[rows]).shares[:, 0])
            spans[rows, np.argmin(shares, axis=0)] = 0
        return self._look_up(reads, Spacers(strands, spans), strand, left_out)

    def search(self, reads: Sequences, strand: int, left_out: np.ndarray) -> Hits:
        """Propose candidates and align each read with its own."""
        hits = self.propose(reads, strand, left_out)
        align(self.targets, hits)
        align_distant(self.targets, hits)
        return hits

    def _look_up(
        self, reads: Sequences, spacers: Spacers, strand: int, left_out: np.ndarray
    ) -> Hits:
        hits = Hits.blank(reads, spacers)
        _propose(self._index, strand, left_out, hits)
        return hits


def nearest_others(reference: Reference, n_jobs: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Each reference's neighbours among the others, best first (-1 pads), and their identities."""
    searcher = Searcher(reference)

    def search(job: tuple[int, Sequences]) -> tuple[np.ndarray, np.ndarray]:
        number, batch = job
        own = number * BATCH + np.arange(len(batch))
        hits = searcher.search(batch, 1, np.column_stack([own, own + 1]))
        identities = np.where(hits.rows >= 0, 1 - hits.distances, 0)
        order = np.argsort(hits.distances, axis=1, kind="stable")
        return np.take_along_axis(hits.rows, order, 1), np.take_along_axis(identities, order, 1)

    jobs = enumerate(reference.sequences.batches(BATCH))
    rows, identities = zip(*map_threads(search, jobs, n_jobs), strict=True)
    return np.concatenate(rows), np.concatenate(identities).astype(np.float32)


@inlined
def _turn(read: np.ndarray) -> None:
    for left in range((len(read) + 1) // 2):
        right = len(read) - 1 - left
        read[left], read[right] = COMPLEMENT[read[right]], COMPLEMENT[read[left]]


@kernel
def _propose(index: KmerIndex, strand: int, left_out: np.ndarray, hits: Hits) -> None:
    """Fill in candidates and the strands still unknown, and turn the reads forward."""
    codes, offsets, spans = hits.codes, hits.offsets, hits.spans
    seen, kmers = kmer_scratch(offsets)
    totals = np.zeros(len(index.classes), np.int32)
    rows, shares = np.empty(CANDIDATES, np.int32), np.empty(CANDIDATES, np.float32)
    for number in range(len(spans)):
        read = codes[offsets[number] : offsets[number + 1]]
        known = hits.strands[number] or strand
        best = -1.0
        for side in (1, -1):
            if known == -side:
                continue
            if side < 0:
                _turn(read)
            count = sampled_kmers(read, spans[number], index.k, seen, kmers)
            usual = rank_candidates(index, kmers[:count], left_out[number], totals, rows, shares)
            merit = shares[0] * count + usual
            if merit > best:
                best = merit
                hits.strands[number], hits.familiarity[number] = side, usual
                for place in range(CANDIDATES):
                    hits.rows[number, place] = rows[place]
                    hits.shares[number, place] = shares[place]
            elif side < 0:
                _turn(read)
