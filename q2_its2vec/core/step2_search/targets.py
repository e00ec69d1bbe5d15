"""The references, ready to align."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step1_spacers.gaps import N
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER, beside_5_8s
from q2_its2vec.core.step2_search.patterns import Patterns
from q2_its2vec.core.step2_search.reach import reach_of

ITS1, ITS2, GENE = range(3)


class Targets(NamedTuple):
    """A row a reference.

    Attributes
    ----------
    codes, windows
        Their bases, and the (start, end) of their spacers. A sequence without rRNA (`is_bare`)
        stands in both places.
    words, places
        The `Patterns` of `ITS1`, `ITS2` and `GENE`, which is 5.8S. ITS2 runs backwards, so that
        both spacers end at the gene.
    anchored
        Whether each spacer is seen to reach 5.8S.
    has_n, reach
        Whether each holds an N, and the distance below which it counts.
    """

    codes: np.ndarray
    windows: np.ndarray
    words: np.ndarray
    places: np.ndarray
    anchored: np.ndarray
    is_bare: np.ndarray
    has_n: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, reference: Reference) -> Targets:
        """Prepare a reference."""
        codes, offsets = reference.sequences.codes, reference.sequences.offsets
        strands, spans, _ = reference.spacers
        is_bare = strands == 0
        anchored = beside_5_8s(codes, offsets, spans) & ~is_bare[:, None]
        windows = np.where(is_bare[:, None, None], spans[:, :1], spans) + offsets[:-1, None, None]
        start = windows[:, ITS1, 1]
        gene = np.column_stack([start, windows[:, ITS2, 0].clip(start, start + LONGEST_SPACER)])
        patterns = Patterns.of(codes, np.hstack([windows, gene[:, None]]), np.arange(3) == ITS2)
        has_n = np.zeros(len(spans), np.bool_)
        has_n[np.searchsorted(offsets, np.flatnonzero(codes == N), "right") - 1] = True
        return cls(codes, windows, *patterns, anchored, is_bare, has_n, reach_of(reference))
