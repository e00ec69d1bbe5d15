import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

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
    return fit_network(features, ranks, right, DEPTH, 0, outcomes=3)


@pytest.mark.parametrize("outcomes", [3, 5])
def test_the_kernel_is_scikit_learn_s_forward_pass(outcomes, monkeypatch):
    calls, fit = [], MLPClassifier.partial_fit
    monkeypatch.setattr(
        MLPClassifier,
        "partial_fit",
        lambda *given, **more: calls.append(given) or fit(*given, **more),
    )
    monkeypatch.setattr(training, "_AVERAGED", 1)
    features, ranks, right, _ = draw(600, 0)
    network = fit_network(features, ranks, (right + ranks) % outcomes, DEPTH, 0, outcomes)
    inputs = np.hstack([(features - network.means) * network.scales, np.eye(DEPTH)[ranks]])
    expected = calls[-1][0].predict_proba(inputs)
    np.testing.assert_allclose(network.distributions(features, ranks), expected, atol=1e-4)


def test_it_learns_the_true_probabilities(network):
    features, ranks, _, probabilities = draw(2000, 1)
    assert np.abs(network.distributions(features, ranks)[:, 1] - probabilities).mean() < 0.03


def test_a_feature_beyond_training_counts_as_its_edge(network):
    edge = networks.MOST_DEVIATIONS
    features = network.means + np.float32([[0, edge, 0], [0, 1e6, 0]]) / network.scales
    at_edge, beyond = network.distributions(features, np.full(2, DEPTH - 1, np.int32))
    assert beyond == pytest.approx(at_edge, abs=1e-4)
