"""Fitting the default method's network."""

import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from q2_its2vec.core.step4_methods.verified.network import MOST_DEVIATIONS, NARROW, WIDTH, Network

_BATCH = 512
# Updates at a high learning rate and then at a low one.
_SCHEDULE = ((4e-3, 6000), (4e-4, 3000))
_MOST_EPOCHS = 40
_DECAY = 1e-3


def fit_network(
    features: np.ndarray,
    ranks: np.ndarray,
    right: np.ndarray,
    depth: int,
    seed: int,
    most_epochs: int = _MOST_EPOCHS,
) -> Network:
    """Learn from rows of features, the rank of each, and whether its name was right."""

    means, scales = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), 0.01)
    standard = np.clip((features - means) * scales, -MOST_DEVIATIONS, MOST_DEVIATIONS)
    inputs = np.hstack([standard, ranks[:, None] == np.arange(depth)])
    learner = MLPClassifier(
        (WIDTH, NARROW),
        batch_size=min(_BATCH, len(inputs)),
        alpha=_DECAY,
        warm_start=True,
        n_iter_no_change=_MOST_EPOCHS,
        random_state=np.random.RandomState(seed),
    )
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")
        # scikit-learn turns Ctrl-C into a warning and a half-trained network.
        warnings.filterwarnings("error", "Training interrupted")
        for rate, updates in _SCHEDULE:
            epochs = min(-(-updates * _BATCH // len(inputs)), most_epochs)
            try:
                learner.set_params(learning_rate_init=rate, max_iter=epochs).fit(inputs, right)
            except UserWarning as interruption:
                raise KeyboardInterrupt from interruption
    (first, second, last), biases = learner.coefs_, learner.intercepts_
    count = len(means)
    layers = (first[:count], first[count:] + biases[0], second, biases[1])
    arrays = [
        array.astype(np.float32) for array in (means, scales, *layers, np.append(last, biases[2]))
    ]
    # As stored arrays are, so that fitted and loaded networks share one compiled kernel.
    for array in arrays:
        array.flags.writeable = False
    return Network(*arrays)
