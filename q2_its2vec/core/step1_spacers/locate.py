"""Reads turned forward, with their spacers marked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import Spacers, find_spacers

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference


class Located(NamedTuple):
    """Forward reads, the strand that each came on, and the (start, end) of its two spacers.

    Without rRNA (`has_motif`), the first span is the whole read, which may be either spacer.
    `second_copies` is as in `Spacers`.
    """

    reads: Sequences
    strands: np.ndarray
    spans: np.ndarray
    has_motif: np.ndarray
    second_copies: np.ndarray


def locate(reads: Sequences, strand: int, reference: Reference) -> Located:
    """Orient the reads, from the given strand or with 0 each from its own, and find the spacers."""
    spacers = find_spacers(reads, strand) if reference.is_its else Spacers.whole(reads)
    strands, spans, second_copies = spacers
    has_motif = strands != 0
    if len(bare := np.flatnonzero(~has_motif)):
        strands[bare] = strand or reference.kmer_counts.strands(reads.take(bare))
    return Located(reads.flipped(strands < 0), strands, spans, has_motif, second_copies)
