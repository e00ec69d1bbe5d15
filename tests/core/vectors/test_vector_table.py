import numpy as np
import pytest

from q2_its2vec.core.vectors.kmers import Words
from q2_its2vec.core.vectors.quantization import Quantizer
from q2_its2vec.core.vectors.table import Table


@pytest.mark.parametrize("dimensions", [1, 7, 100])
def test_pooling_is_the_mean_of_the_rounded_vectors(dimensions):
    random = np.random.default_rng(0)
    vectors = random.normal(2, 3, (500, dimensions)).astype(np.float32)
    table = Table.pack(vectors)
    rounded = table.scale.low + table.scale.step * table.scale.levels(vectors)
    rows, offsets = random.integers(500, size=100_201, dtype=np.int32), [0, 1, 201, 100_201]
    expected = [rounded[own].mean(axis=0, dtype=float) for own in np.split(rows, offsets[1:-1])]
    np.testing.assert_allclose(table.pool(Words(rows, np.array(offsets))), expected, atol=1e-4)


def test_rounding_saves_most_of_the_space_and_keeps_the_vectors():
    vectors = np.random.default_rng(0).normal(size=(2000, 100)).astype(np.float32)
    table = Table.pack(vectors)
    alone = table.pool(Words(np.arange(2000, dtype=np.int32), np.arange(2001)))
    assert table.packed.nbytes * 8 <= vectors.nbytes
    assert np.corrcoef(alone.ravel(), vectors.ravel())[0, 1] > 0.98


def test_levels_keep_order_and_ignore_an_outlier_and_a_constant_column():
    vectors = np.stack([np.linspace(0, 1, 5000), np.full(5000, 7)], axis=1).astype(np.float32)
    vectors[-1, 0] = 1e9
    levels = Quantizer.fit(vectors).levels(vectors)
    assert np.all(np.diff(levels.astype(int), axis=0) >= 0)
    assert [len(np.unique(column)) for column in levels.T] == [256, 1]
