import numpy as np
import pytest

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.training.word2vec import train_embedding
from q2_its2vec.core.vectors.projection import Projection
from q2_its2vec.core.vectors.whitening import UNIT, fit_whitening


@pytest.mark.parametrize(
    "given", [{"k": 3}, {"k": (3, 4), "directions": "both"}, {"k": 11}, {"k": 4, "stride": 3}]
)
def test_the_folded_tables_whiten_as_the_matrix_does(given):
    rng = np.random.default_rng(0)
    sequences = Sequences.from_strings(
        "".join(rng.choice(list("ACGT"), rng.integers(150, 200))) for _ in range(200)
    )
    embedding = train_embedding(sequences, EmbeddingSettings.resolve(dimensions=21, **given))
    vectors = embedding.transform(sequences)
    mean, matrix = vectors.mean(axis=0), fit_whitening(vectors, 19)[:-1]
    white = (vectors - mean) @ matrix
    windows = np.column_stack([sequences.offsets[:-1], sequences.offsets[1:]])
    projection = Projection.of(embedding, mean, matrix)
    units = projection.transform(sequences.codes, windows) / UNIT
    assert np.linalg.norm(units, axis=1) == pytest.approx(1, abs=0.01)
    assert np.mean((units[:, :19] * white).sum(axis=1) / np.linalg.norm(white, axis=1)) > 0.97
    assert not projection.transform(sequences.codes, np.array([[5, 5], [0, 2]])).any()
