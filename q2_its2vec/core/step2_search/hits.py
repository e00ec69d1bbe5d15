"""What a search knows of each read and its candidates, filled in stage by stage."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.motifs import Spacers
from q2_its2vec.core.step2_search.index import CANDIDATES

# The distance between unrelated sequences.
FAR = 0.5


class Hits(NamedTuple):
    """A row a read and, from `rows` on, a column a candidate.

    Attributes
    ----------
    codes, offsets, strands, spans
        The reads, turned forward; the strand that each came on; and its spacers.
    located
        Whether landmarks showed which spacer is which.
    distant
        Whether edit distance left it in doubt that the read is related to any candidate.
    familiarity
        The mean logarithm of how many references hold each of the read's k-mers.
    rows, shares
        Candidates as rows of the reference (-1 pads), and their share of the read's rare k-mers.
    edits, overlaps, distances
        Edits over so many bases, and the distance that they make: `FAR` if out of reach.
    sides
        One bit for ITS1 and one for ITS2: the candidate's spacers that were counted.
    scores
        Local alignment scores, for distant reads.
    """

    codes: np.ndarray
    offsets: np.ndarray
    strands: np.ndarray
    spans: np.ndarray
    located: np.ndarray
    distant: np.ndarray
    familiarity: np.ndarray
    rows: np.ndarray
    shares: np.ndarray
    edits: np.ndarray
    overlaps: np.ndarray
    distances: np.ndarray
    sides: np.ndarray
    scores: np.ndarray

    @classmethod
    def blank(cls, reads: Sequences, spacers: Spacers) -> Hits:
        """Room for the findings on these reads."""
        kinds = (np.int32, np.float32, np.int32, np.int32, np.float32, np.uint8, np.int32)
        return cls(
            reads.codes.copy(),
            reads.offsets,
            *spacers,
            spacers.strands != 0,
            np.zeros(len(reads), np.bool_),
            np.zeros(len(reads), np.float32),
            *(np.zeros((len(reads), CANDIDATES), kind) for kind in kinds),
        )

    def nearest(self, column: np.ndarray) -> np.ndarray:
        """Each read's value, in one of the columns, for its nearest candidate."""
        values: np.ndarray = column[np.arange(len(column)), self.distances.argmin(axis=1)]
        return values
