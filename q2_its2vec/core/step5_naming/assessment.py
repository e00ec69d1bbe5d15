"""What every method says about a batch of reads, before a confidence cuts their lineages."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Reason(IntEnum):
    """Why a read's lineage would stop short of the last rank."""

    LOW_CONFIDENCE = 0
    TOO_SHORT = 1
    NOT_ITS = 2
    TIE = 3
    NO_CLOSE_REFERENCE = 4


class Assessment(NamedTuple):
    """One row a read.

    Attributes
    ----------
    nodes
        The deepest taxon on the best path; the root means Unassigned at any confidence.
    confidences
        One for each rank, never rising with depth. A placeholder's rank repeats the next named
        one, and ranks below the path are 0.
    strands
        +1 or -1, or 0 where there is no telling.
    reasons
        `Reason` values.
    nearest, identities
        The nearest row of the reference and the share of bases that agree; -1 and NaN if unknown.
    """

    nodes: np.ndarray
    confidences: np.ndarray
    strands: np.ndarray
    reasons: np.ndarray
    nearest: np.ndarray
    identities: np.ndarray

    @classmethod
    def unassigned(cls, reads: int, ranks: int) -> Assessment:
        """Rows for a method to fill in."""
        return cls(
            np.zeros(reads, np.int32),
            np.zeros((reads, ranks), np.float32),
            np.zeros(reads, np.int8),
            np.zeros(reads, np.uint8),
            np.full(reads, -1, np.int32),
            np.full(reads, np.nan, np.float32),
        )

    @classmethod
    def concatenate(cls, parts: Iterable[Assessment]) -> Assessment:
        """Join one or more batches end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
