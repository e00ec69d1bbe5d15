import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.storage import Stored
from q2_its2vec.core.training.hierarchy import Growth, Samples, grow_trees
from q2_its2vec.core.training.trees import grow_tree, impurity_terms


def clusters(classes, each, width, spread, seed=0):
    random = np.random.default_rng(seed)
    labels = np.tile(np.arange(classes, dtype=np.int32), each)
    centres = random.uniform(60, 195, (classes, width))
    return random.normal(centres[labels], spread).clip(0, 255).astype(np.uint8), labels


def fit_forest(levels, labels, growth, n_jobs=1, groups=None):
    samples = Samples(levels, labels, labels if groups is None else groups, labels.astype(int))
    return Forest.of(grow_trees(samples, growth, range(growth.trees), n_jobs))


def plain_walk(tree, vector):
    link = 0
    while link >= 0:
        test, below, above = tree[link]
        link = below if vector[test // 256] <= test % 256 else above
    return ~link


def impurity(criterion, labels, weights, left):
    sides = (np.bincount(labels[side], weights[side]) for side in (left, ~left))
    if criterion == "entropy":
        return sum(counts.sum() * entropy(counts) for counts in sides)
    return sum(counts.sum() - (counts**2).sum() / counts.sum() for counts in sides)


@pytest.mark.parametrize(("classes", "each"), [(2, 100), (12, 10), (60, 1)])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_every_split_is_as_good_as_scikit_learns(criterion, classes, each):
    levels, labels = clusters(classes, each, width=4, spread=45)
    weights = np.random.default_rng(1).poisson(1, len(labels)).astype(np.int32)
    gini = criterion == "gini"
    terms = impurity_terms(weights.sum(), gini)
    tree = grow_tree(levels, labels, labels, weights, terms, gini, 4, 0)
    pending = [(0, np.flatnonzero(weights))]
    while pending:
        link, rows = pending.pop()
        if link < 0:
            assert ~link in rows and len(set(labels[rows])) == 1
            continue
        assert len(set(labels[rows])) > 1
        test, below, above = tree[link]
        ours = levels[rows, test // 256] <= test % 256
        stump = DecisionTreeClassifier(criterion=criterion, max_depth=1, random_state=0)
        theirs = stump.fit(levels[rows], labels[rows], weights[rows]).apply(levels[rows]) == 1
        node = criterion, labels[rows], weights[rows]
        assert impurity(*node, ours) == pytest.approx(impurity(*node, theirs), abs=1e-4)
        pending += [(below, rows[ours]), (above, rows[~ours])]


@pytest.mark.parametrize("max_features", [2, "sqrt", "log2"])
def test_vote_shares_agree_with_scikit_learns_forest(max_features):
    levels, labels = clusters(classes=15, each=30, width=40, spread=55)
    train, test = slice(300), slice(300, None)
    votes = fit_forest(levels[train], labels[train], Growth(200, max_features, 0, True)).votes(
        levels[test]
    )
    shares = (votes[:, :, None] == np.arange(15)).mean(axis=1)
    oracle = RandomForestClassifier(200, max_features=max_features, random_state=0)
    expected = oracle.fit(levels[train], labels[train]).predict_proba(levels[test])
    assert (
        Growth(1, max_features, 0, True).features_per_split(40)
        == oracle.estimators_[0].max_features_
    )
    oracle.set_params(random_state=1).fit(levels[train], labels[train])
    between_seeds = np.abs(oracle.predict_proba(levels[test]) - expected).mean()
    assert np.abs(shares - expected).mean() < 1.1 * between_seeds
    for_truth = np.arange(150), labels[test]
    assert shares[for_truth].mean() == pytest.approx(expected[for_truth].mean(), abs=0.015)


@given(st.integers(1, 40), st.integers(1, 6), st.integers(0, 99))
def test_walking_matches_a_plain_walk(classes, width, seed):
    levels, labels = clusters(classes, 3, width, 30, seed)
    forest = fit_forest(levels[classes:], labels[classes:], Growth(3, 1, seed, True))
    trees = np.split(forest.splits, forest.bounds[1:-1])
    expected = [[plain_walk(tree, vector) for tree in trees] for vector in levels]
    assert forest.votes(levels).tolist() == expected
    assert len(Forest.from_stored(Stored(forest.parts()), width, classes)) == 3


def test_trees_depend_on_the_seed_and_their_number_alone():
    data = clusters(20, 4, 8, 30)
    forest = fit_forest(*data, Growth(6, 2, 0, True))
    longer = fit_forest(*data, Growth(9, 2, 0, True), n_jobs=2)
    np.testing.assert_array_equal(longer.first_trees(6).splits, forest.splits)
    assert not np.array_equal(fit_forest(*data, Growth(6, 2, 1, True)).splits, forest.splits)


def test_identical_vectors_share_the_votes_whatever_their_order():
    levels = np.zeros((4, 3), np.uint8)
    votes = fit_forest(levels, np.array([0, 1, 2, 2]), Growth(1000, 1, 0, True)).votes(levels[:1])
    assert np.bincount(votes[0]) / 1000 == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


def test_without_a_bootstrap_every_tree_knows_every_sample():
    levels, labels = clusters(classes=50, each=1, width=6, spread=1)
    votes = fit_forest(levels, labels, Growth(20, 2, 0, False)).votes(levels)
    assert np.all(votes == labels[:, None])


def test_groups_are_parted_before_their_labels():
    levels, labels = np.arange(0, 80, 10, np.uint8)[:, None], np.arange(8)
    forest = fit_forest(levels, labels, Growth(1, 1, 0, False), groups=labels > 0)
    assert forest.splits[0, 1] == ~0
    assert fit_forest(levels, labels, Growth(1, 1, 0, False)).splits[0, 0] in range(30, 40)


def test_constant_features_do_not_end_a_tree_early():
    levels = np.zeros((40, 500), np.uint8)
    levels[20:, 77] = 1
    labels = levels[:, 77]
    assert np.all(
        fit_forest(levels, labels, Growth(5, 1, 0, True)).votes(levels) == labels[:, None]
    )


@pytest.mark.parametrize(
    ("splits", "bounds"),
    [
        ([[2 << 8, -1, -1]], [0, 1]),
        ([[-1, -1, -1]], [0, 1]),
        ([[0, -4, -1]], [0, 1]),
        ([[0, -1, 0]], [0, 1]),
        ([[0, -1, 1], [0, -1, -1]], [0, 1, 2]),
        ([[0, -1, -1]], [0, 0, 1]),
        ([[0, -1, -1]], [0, 2]),
        ([[0, -1, -1]], []),
    ],
    ids=["feature", "negative", "label", "loop", "next tree", "empty tree", "bounds", "no bounds"],
)
def test_a_forest_that_would_leave_its_arrays_is_refused(splits, bounds):
    parts = {"splits": np.array(splits, np.int32), "bounds": np.array(bounds, np.int64)}
    with pytest.raises(InputError, match="damaged"):
        Forest.from_stored(Stored(parts), width=2, labels=3)
