import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from q2_its2vec.core.training.discriminant import discriminant_axes


def test_with_many_samples_the_axes_are_scikit_learn_s():
    rng = np.random.default_rng(0)
    groups = rng.integers(6, size=20_000)
    noise = rng.normal(size=(len(groups), 8)) @ (np.eye(8) + rng.normal(size=(8, 8)) / 4)
    vectors = rng.normal(size=(6, 8))[groups] + noise + 5
    matrix = discriminant_axes(vectors, groups, axes=3, shrinkage=0)
    ours = ((vectors - vectors.mean(axis=0)) @ matrix)[:, ::-1]
    theirs = LinearDiscriminantAnalysis(n_components=3).fit_transform(vectors, groups)
    signs = np.sign((ours * theirs).sum(axis=0))
    assert np.abs(ours * signs - theirs).mean() < 0.05
