"""Reads and their hits: the references that the index proposes and alignment measures."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.locate import Located
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ

# The distance between unrelated sequences.
FAR = 0.5


class Hits(NamedTuple):
    """A row a read and, from `rows` on, a column a hit.

    Attributes
    ----------
    codes, offsets, strands, spans, has_motif, second_copies
        The reads as `Located` has them. The search moves the span of a read without a motif to the
        spacer that its nearest hit matched.
    left_out
        The (start, end) of the rows that a simulated query must not see; empty for real reads.
    distant
        Whether edit distance left it in doubt that the read is related to any hit.
    kmer_abundance
        The mean logarithm of how many references hold each of the read's k-mers.
    rows, kmer_shares
        Hits as rows of the reference (-1 pads), and their share of the read's rare k-mers.
    edits, overlaps, distances
        Edits over so many bases, and the distance that they make: `FAR` if out of reach.
    spacers
        One bit for ITS1 and one for ITS2: the hit's spacers that were counted.
    covered
        The overlap's share of the bases that could have been aligned.
    labels
        The taxon that each hit speaks for.
    spacer_edits, spacer_overlaps
        Edits and overlaps by read, spacer and hit.
    """

    codes: np.ndarray
    offsets: np.ndarray
    strands: np.ndarray
    spans: np.ndarray
    has_motif: np.ndarray
    second_copies: np.ndarray
    left_out: np.ndarray
    distant: np.ndarray
    kmer_abundance: np.ndarray
    rows: np.ndarray
    kmer_shares: np.ndarray
    edits: np.ndarray
    overlaps: np.ndarray
    distances: np.ndarray
    spacers: np.ndarray
    covered: np.ndarray
    labels: np.ndarray
    spacer_edits: np.ndarray
    spacer_overlaps: np.ndarray

    @classmethod
    def blank(cls, located: Located, left_out: np.ndarray | None) -> Hits:
        """Room for the hits of these reads."""
        reads = located.reads
        kinds = (
            np.int32,
            np.float32,
            np.int32,
            np.int32,
            np.float32,
            np.uint8,
            np.float32,
            np.int32,
        )
        return cls(
            reads.codes,
            reads.offsets,
            located.strands,
            located.spans.copy(),
            located.has_motif,
            located.second_copies,
            np.zeros((len(reads), 2), np.int64) if left_out is None else left_out,
            np.zeros(len(reads), np.bool_),
            np.zeros(len(reads), np.float32),
            *(np.zeros((len(reads), HITS_PER_READ), kind) for kind in kinds),
            *np.zeros((2, len(reads), 2, HITS_PER_READ), np.int32),
        )

    @property
    def windows(self) -> np.ndarray:
        """The spans as places in `codes`."""
        windows: np.ndarray = self.spans + self.offsets[:-1, None, None]
        return windows

    @property
    def identities(self) -> np.ndarray:
        """For each hit, the share of the overlapping bases that agree."""
        identities: np.ndarray = np.maximum(self.overlaps - self.edits, 0) / self.overlaps.clip(1)
        return identities

    def take(self, chosen: np.ndarray) -> Hits:
        """The hits of the reads that a mask selects."""
        reads = Sequences.from_spans(
            self.codes, self.offsets[:-1][chosen], self.offsets[1:][chosen]
        )
        return Hits(reads.codes, reads.offsets, *(column[chosen] for column in self[2:]))

    def nearest(self, column: np.ndarray) -> np.ndarray:
        """Each read's value, in one of the columns, for its nearest hit."""
        values: np.ndarray = column[np.arange(len(column)), self.distances.argmin(axis=1)]
        return values


@inlined
def has_two_spacers(hits: Hits, read: int) -> bool:
    """Whether a read has both ITS1 and ITS2."""
    return bool(hits.spans[read, 0, 1] > 0 and hits.spans[read, 1, 1] > 0)
