import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from q2_its2vec.core.step4_methods.verified import network as networks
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
def trained():
    """The network, with the learner and the inputs that scikit-learn was given."""
    calls, fit = [], MLPClassifier.fit
    features, ranks, right, _ = draw(6000, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MLPClassifier, "fit", lambda *given: calls.append(given) or fit(*given))
        network = fit_network(features, ranks, right, DEPTH, seed=0)
    learner, inputs, _ = calls[-1]
    return network, learner, inputs


def test_the_kernel_is_scikit_learn_s_forward_pass(trained):
    network, learner, inputs = trained
    found = network.probabilities(*draw(6000, 0)[:2])
    np.testing.assert_allclose(found, learner.predict_proba(inputs)[:, 1], atol=1e-4)


def test_it_learns_the_true_probabilities(trained):
    features, ranks, _, probabilities = draw(2000, 1)
    assert np.abs(trained[0].probabilities(features, ranks) - probabilities).mean() < 0.03


def test_a_feature_beyond_training_counts_as_its_edge(trained):
    network = trained[0]
    edge = networks.MOST_DEVIATIONS
    features = network.means + np.float32([[0, edge, 0], [0, 1e6, 0]]) / network.scales
    at_edge, beyond = network.probabilities(features, np.full(2, DEPTH - 1, np.int32))
    assert beyond == pytest.approx(at_edge, abs=1e-4)
