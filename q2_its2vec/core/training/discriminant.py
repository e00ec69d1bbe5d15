"""Training the k-mer vectors' axes on the taxonomy, by linear discriminant analysis.

The axes are those along which genera differ most, beside the variation within a genus.
"""

import numpy as np
from scipy import linalg, sparse


def discriminant_axes(
    vectors: np.ndarray, groups: np.ndarray, axes: int, shrinkage: float
) -> np.ndarray:
    """A matrix onto the axes, scaled to equal variance within groups."""
    centred, width = vectors - vectors.mean(axis=0), vectors.shape[1]
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = (
        sparse.csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
        @ centred
    )
    total = (centred.T @ centred).astype(np.float64)
    freedom = len(vectors) - len(sizes)
    within = (total - (sums.T / sizes) @ sums) / max(freedom, 1)
    total /= len(vectors)
    # Shrunk by a part of the mean variance, and by more where there are few samples per dimension.
    ridge = (shrinkage + width / max(freedom, 1)) * np.trace(total) / width + 1e-12
    matrix: np.ndarray = linalg.eigh(total, within + ridge * np.eye(width))[1][:, -axes:]
    return matrix.astype(np.float32)
