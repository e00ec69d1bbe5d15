import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax

from q2_its2vec.core.step4_methods import network as networks
from q2_its2vec.core.training import network as training
from q2_its2vec.core.training.network import fit_network

DEPTH = 3


def draw(count, seed):
    """Features on odd scales with a constant column, and each row's true probability."""
    rng = np.random.default_rng(seed)
    signal, ranks = rng.normal(size=(count, 2)), rng.integers(DEPTH, size=count, dtype=np.int32)
    probabilities = 1 / (1 + np.exp(ranks - 2 * signal[:, 0] - np.abs(signal[:, 1])))
    features = np.column_stack([signal * [100, 0.1] + 50, np.ones(count)]).astype(np.float32)
    return features, ranks, rng.random(count) < probabilities, probabilities


@pytest.fixture(scope="module")
def network():
    features, ranks, right, _ = draw(6000, 0)
    return fit_network(features, ranks, right, np.ones(len(right)), DEPTH, 0, outcomes=3)


@pytest.mark.parametrize("inputs", [3, 8, 13])
def test_the_kernels_are_a_plain_forward_pass_whatever_the_batch(inputs):
    rng = np.random.default_rng(inputs)
    wide, narrow = networks.WIDTH, networks.NARROW
    shapes = [inputs, inputs, (inputs + DEPTH + 1, wide), (wide + 1, narrow), (narrow + 1, inputs)]
    network = networks.Network(*(rng.standard_normal(shape, np.float32) / 3 for shape in shapes))
    features, ranks = (
        rng.standard_normal((1100, inputs), np.float32),
        rng.integers(DEPTH, size=1100),
    )

    def squareplus(sums):
        return (sums + np.sqrt(sums**2 + networks.BEND)) / 2

    values = (features - network.means) * network.scales
    values = np.hstack([values, np.eye(DEPTH)[ranks]])
    for layer in (network.first, network.second):
        values = squareplus(values @ layer[:-1] + layer[-1])
    found = network.distributions(features, ranks)
    np.testing.assert_allclose(
        found, softmax(values @ network.last[:-1] + network.last[-1], axis=1), atol=1e-5
    )
    for rows in (slice(1), slice(509, 516), slice(7, None)):
        np.testing.assert_array_equal(
            network.distributions(features[rows], ranks[rows]), found[rows]
        )


def test_the_gradient_is_the_slope_of_the_loss():
    rng = np.random.default_rng(0)
    batch = training._Lessons(rng.normal(size=(9, 2)), rng.dirichlet([1] * 3, 9), rng.random(9))

    def layers(flat):
        return [flat[:12].reshape(3, 4), flat[12:22].reshape(5, 2), flat[22:].reshape(3, 3)]

    def loss(flat):
        answers = training._forward(layers(flat), batch.inputs)[-1].T
        return -np.mean(batch.weights * (batch.targets * np.log(answers)).sum(axis=1))

    flat = rng.normal(size=31)
    np.testing.assert_allclose(
        training._gradient(layers(flat), batch), approx_fprime(flat, loss, 1e-7), atol=1e-5
    )


def test_a_row_counts_by_its_weight():
    features, ranks, right, probabilities = draw(6000, 0)
    network = fit_network(features, ranks, right, 1 + 3 * right, DEPTH, 0, outcomes=3)
    expected = 4 * probabilities / (1 + 3 * probabilities)
    assert np.abs(network.distributions(features, ranks)[:, 1] - expected).mean() < 0.03


def test_a_student_of_several_networks_varies_less_by_seed(monkeypatch):
    features, ranks, right, _ = draw(3000, 0)
    features = np.hstack(
        [features, np.random.default_rng(0).standard_normal((3000, 8), np.float32)]
    )
    for course in ("_ALONE", "_TEACHER"):
        monkeypatch.setattr(training, course, training._TEACHER._replace(updates=200))

    def variation(teachers):
        monkeypatch.setattr(training, "_MOST_TEACHERS", teachers)
        fits = [
            fit_network(features, ranks, right, np.ones(3000), DEPTH, seed, 3, 500)
            for seed in range(3)
        ]
        return np.std([fit.distributions(features, ranks)[:, 1] for fit in fits], axis=0).mean()

    assert variation(8) < 0.7 * variation(1)


def test_it_learns_the_true_probabilities(network):
    features, ranks, _, probabilities = draw(2000, 1)
    assert np.abs(network.distributions(features, ranks)[:, 1] - probabilities).mean() < 0.03


def test_a_feature_beyond_training_counts_as_its_edge(network):
    edge = networks.MOST_DEVIATIONS
    features = network.means + np.float32([[0, edge, 0], [0, 1e6, 0]]) / network.scales
    at_edge, beyond = network.distributions(features, np.full(2, DEPTH - 1, np.int32))
    assert beyond == pytest.approx(at_edge, abs=1e-4)
