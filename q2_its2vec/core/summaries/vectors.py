"""Sequences as points: their vectors, the distances between them, and their principal axes."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_DISTANCE_MATRIX_SIZE
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.identifiers import count_unique
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.summaries.makeup import COVERAGES, SPACERS_OF, UNKNOWN, coverages
from q2_its2vec.core.vectors.embedding import Embedding

_AXES = 10


class Axes(NamedTuple):
    """Principal coordinates, and each axis's eigenvalue and share of the variance."""

    coordinates: np.ndarray
    eigenvalues: np.ndarray
    shares: np.ndarray


def sequence_vectors(sequences: Sequences, embedding: Embedding, region: str) -> np.ndarray:
    """The vector of each sequence, turned forward: of the "whole" of it, its "ITS1" or its "ITS2".

    A sequence without an rRNA landmark is taken as it stands, as a spacer that is already trimmed.
    """
    count_unique(lambda: [sequences.ids], "sequences")
    spacers = find_spacers(sequences)
    forward = sequences.flipped(spacers.strands < 0)
    if region != "whole":
        bit, covered = COVERAGES.index(region), coverages(spacers)
        _refuse(sequences, (covered != UNKNOWN) & (covered & bit == 0), f"have no {region}")
        spans = spacers.spans[:, SPACERS_OF[bit][0]]
        spans[covered == UNKNOWN] = 0, sequences.lengths.max(initial=0)
        forward = forward.cut(*spans.T)
    vectors = embedding.transform(forward)
    _refuse(sequences, ~vectors.any(axis=1), "hold no k-mer that the embedding knows")
    return vectors


def principal_axes(vectors: np.ndarray) -> Axes:
    """The first axes of a PCoA of Euclidean distances, found in linear time by PCA."""
    if not np.ptp(vectors, axis=0).any():
        # PCA would divide by a variance of zero.
        return Axes(np.zeros((len(vectors), 1)), np.zeros(1), np.zeros(1))
    pca = PCA(min(_AXES, *vectors.shape), svd_solver="full")
    coordinates = pca.fit_transform(vectors.astype(float))
    return Axes(coordinates, pca.singular_values_**2, pca.explained_variance_ratio_)


def vector_distances(vectors: np.ndarray, metric: str) -> np.ndarray:
    """The distance within each pair of vectors, in scipy's condensed form."""
    if len(vectors) > MAX_DISTANCE_MATRIX_SIZE:
        raise InputError(
            f"A distance matrix grows with the square of its size, and {len(vectors):,} sequences "
            f"are more than the limit of {MAX_DISTANCE_MATRIX_SIZE:,}. Filter the sequences, or "
            "use their ordination, which has no such limit."
        )
    return pdist(vectors, metric)


def _refuse(sequences: Sequences, faulty: np.ndarray, fault: str) -> None:
    if faulty.any():
        ids = listed(sequences.ids[row] for row in np.flatnonzero(faulty))
        raise InputError(f"Some sequences {fault}, and so no vector: {ids}. Filter them out first.")
