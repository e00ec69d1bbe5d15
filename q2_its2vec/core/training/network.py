"""Fitting the network that turns features into probabilities."""

import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from q2_its2vec.core.step4_methods.network import MOST_DEVIATIONS, NARROW, WIDTH, Network

_BATCH = 512
# Many queries come from one reference, so a network without much decay learns them by heart.
_RATE, _DECAY = 4e-3, 0.1
_UPDATES, MOST_EPOCHS = 12_000, 80
# The weights are averaged over the later rounds, which removes most of the noise of the updates.
_ROUNDS, _AVERAGED = 120, 70


def fit_network(
    features: np.ndarray,
    ranks: np.ndarray,
    labels: np.ndarray,
    depth: int,
    seed: int,
    outcomes: int,
    most_epochs: int = MOST_EPOCHS,
) -> Network:
    """Learn from rows of features, the rank of each, and its outcome, one of three or more."""
    means, scales = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), 0.01)
    standard = np.clip((features - means) * scales, -MOST_DEVIATIONS, MOST_DEVIATIONS)
    inputs = np.hstack([standard, ranks[:, None] == np.arange(depth)])
    (first, second, last), biases = _train(
        inputs, labels.astype(np.int8), outcomes, seed, most_epochs
    )
    last = np.vstack([last, biases[2]])
    count = len(means)
    layers = (first[:count], first[count:] + biases[0], second, biases[1], last)
    arrays = [array.astype(np.float32) for array in (means, scales, *layers)]
    # As stored arrays are, so that fitted and loaded networks share one compiled kernel.
    for array in arrays:
        array.flags.writeable = False
    return Network(*arrays)


def _train(
    inputs: np.ndarray, labels: np.ndarray, outcomes: int, seed: int, most_epochs: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's weights, and its biases."""
    rng = np.random.default_rng(seed)
    learner = MLPClassifier(
        (WIDTH, NARROW),
        batch_size=_BATCH,
        alpha=_DECAY,
        learning_rate_init=_RATE,
        shuffle=False,
        random_state=seed,
    )
    size = max(min(_UPDATES * _BATCH, most_epochs * len(inputs)) // _ROUNDS // _BATCH, 1) * _BATCH
    order, snapshots = np.zeros(0, np.int64), []
    with threadpool_limits(1), warnings.catch_warnings():
        # scikit-learn turns Ctrl-C into a warning and a half-trained network.
        warnings.filterwarnings("error", "Training interrupted")
        for _ in range(_ROUNDS):
            while len(order) < size:
                order = np.r_[order, rng.permutation(len(inputs))]
            rows, order = order[:size], order[size:]
            try:
                learner.partial_fit(inputs[rows], labels[rows], classes=np.arange(outcomes))
            except UserWarning as interruption:
                raise KeyboardInterrupt from interruption
            snapshots.append([each.copy() for each in learner.coefs_ + learner.intercepts_])
    averaged = [np.mean(each, axis=0) for each in zip(*snapshots[-_AVERAGED:], strict=True)]
    return averaged[:3], averaged[3:]
