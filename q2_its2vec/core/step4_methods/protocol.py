"""What a method must do: choose a path for each read, given its spacers and its hits."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np

from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.storage import Parts, Stored

if TYPE_CHECKING:
    from q2_its2vec.core.step2_search.hits import Hits
    from q2_its2vec.core.step2_search.searcher import Searcher

CANDIDATES = 3


class Paths(NamedTuple):
    """One row a read.

    Attributes
    ----------
    nodes
        The deepest taxon on the best path; the root if there is none.
    confidences
        One for each rank, never rising with depth. A placeholder's rank repeats the next named
        one, and ranks below the path are 0.
    tied
        Whether a taxon on the path was level with another.
    candidates, candidate_confidences
        By read and rank, the likeliest few taxa in order, on the path or not; the root pads.
    query_kinds
        The probability of each `QueryKind`; no columns if the method does not tell.
    """

    nodes: np.ndarray
    confidences: np.ndarray
    tied: np.ndarray
    candidates: np.ndarray
    candidate_confidences: np.ndarray
    query_kinds: np.ndarray

    @classmethod
    def blank(cls, reads: int, ranks: int) -> Paths:
        """Rows for a method to fill in."""
        confidences = np.zeros((reads, ranks), np.float32)
        return cls(
            np.zeros(reads, np.int32),
            confidences,
            np.zeros(reads, np.bool_),
            np.zeros((reads, ranks, CANDIDATES), np.int32),
            np.zeros((reads, ranks, CANDIDATES), np.float32),
            np.zeros((reads, 0), np.float32),
        )


class Model(Protocol):
    """What a method learned from a reference."""

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's best path; `weights` gives each taxon a prior."""

    def parts(self) -> Parts:
        """What is stored."""

    @classmethod
    def from_stored(cls, stored: Stored, searcher: Searcher, settings: FitSettings) -> Model:
        """Open a stored model, checking all that kernels rely on."""


@runtime_checkable
class MixModel(Model, Protocol):
    """A model whose probabilities follow the share of each `QueryKind` in a sample."""

    @property
    def mix(self) -> np.ndarray:
        """The shares that it assumes."""

    def assuming(self, mix: np.ndarray) -> MixModel:
        """The same model, for a sample of another mix."""
