"""Whitening mean vectors, in which base composition would otherwise drown out relatedness."""

import numpy as np

from q2_its2vec.core.compiled import kernel

# Vectors have this length and whole components, so that their sums are exact on every processor.
UNIT = 512


def fit_whitening(vectors: np.ndarray, axes: int) -> np.ndarray:
    """A matrix onto the main axes, scaled to equal variance, with the offset as its last row."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh((vectors - mean).T @ (vectors - mean) / len(vectors))
    matrix = directions[:, -axes:] / np.sqrt(variances[-axes:] + 1e-5 * variances[-1] + 1e-12)
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


@kernel
def whiten(vectors: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Row by row, unlike BLAS, so that no result depends on the rest of the batch."""
    axes = whitening.shape[1]
    units, white = np.empty((len(vectors), axes), np.int32), np.empty(axes, np.float32)
    for row, vector in enumerate(vectors):
        for axis in range(axes):
            white[axis] = whitening[len(vector), axis]
        for column, value in enumerate(vector):
            for axis in range(axes):
                white[axis] += value * whitening[column, axis]
        square = 1e-12
        for axis in range(axes):
            square += white[axis] * white[axis]
        scale = np.float32(UNIT / np.sqrt(square))
        for axis in range(axes):
            units[row, axis] = np.int32(np.rint(white[axis] * scale))
    return units
