"""K-mer vectors learned from the taxonomy, by linear discriminant analysis.

The axes are those along which genera differ most, beside the variation within a genus.
"""

import numpy as np
from scipy import linalg, sparse

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.kmers import Vocabulary, encode_kmers
from q2_its2vec.core.vectors.table import Table

# The covariance within genera is shrunk by this part of its mean variance, and by more where there
# are few sequences for each dimension.
_SHRINKAGE = 0.3


def discriminant_axes(
    vectors: np.ndarray, groups: np.ndarray, axes: int, shrinkage: float
) -> np.ndarray:
    """A matrix onto the axes, scaled to equal variance within groups, with the offset last."""
    mean = vectors.mean(axis=0)
    centred, width = vectors - mean, vectors.shape[1]
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = (
        sparse.csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
        @ centred
    )
    total = (centred.T @ centred).astype(np.float64)
    freedom = len(vectors) - len(sizes)
    within = (total - (sums.T / sizes) @ sums) / max(freedom, 1)
    total /= len(vectors)
    ridge = (shrinkage + width / max(freedom, 1)) * np.trace(total) / width + 1e-12
    matrix = linalg.eigh(total, within + ridge * np.eye(width))[1][:, -axes:]
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


def taxonomy_embedding(
    spacers: Sequences, groups: np.ndarray, settings: EmbeddingSettings
) -> Embedding:
    """A vector for every k-mer of one short length, from its frequencies in groups of spacers."""
    (k,) = settings.k
    kmers, offsets = encode_kmers(spacers, k)
    shares = np.repeat(1 / np.diff(offsets).clip(1), np.diff(offsets)).astype(np.float32)
    frequencies = sparse.csr_matrix((shares, kmers, offsets), (len(spacers), 4**k)).toarray()
    vectors = discriminant_axes(frequencies, groups, settings.dimensions, _SHRINKAGE)[:-1]
    vocabulary = Vocabulary(k, np.arange(4**k, dtype=np.int32))
    return Embedding(settings, {k: vocabulary}, {(k, "forward"): Table.pack(vectors)})
