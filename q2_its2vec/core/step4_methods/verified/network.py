"""A small neural network that turns the evidence for a name into the chance that it is right.

Boosted trees were no better once kept from telling taxa apart by their exact sizes, which give
away whether a trial's own relatives were hidden. A smooth function cannot read that.
"""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.storage import Parts, Stored, require

_WIDTH = 32
_NARROW = 16
_BATCH = 512
# Updates at a high learning rate and then at a low one.
_SCHEDULE = ((4e-3, 6000), (4e-4, 3000))
_MOST_EPOCHS = 40
_DECAY = 1e-3
# Evidence far outside what the trials showed counts as the edge of it.
_MOST_DEVIATIONS = 6.0


class Network(NamedTuple):
    """Two hidden layers. Each rank has its own first bias."""

    means: np.ndarray
    scales: np.ndarray
    first: np.ndarray
    rank_biases: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray

    @classmethod
    def fit(
        cls, evidence: np.ndarray, ranks: np.ndarray, right: np.ndarray, depth: int, seed: int
    ) -> Network:
        """Learn from rows of evidence, the rank of each, and whether its name was right."""
        from sklearn.neural_network import MLPClassifier  # only fitting pays for the import
        from threadpoolctl import threadpool_limits

        means, scales = evidence.mean(axis=0), 1 / np.maximum(evidence.std(axis=0), 0.01)
        standard = np.clip((evidence - means) * scales, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        inputs = np.hstack([standard, ranks[:, None] == np.arange(depth)])
        learner = MLPClassifier(
            (_WIDTH, _NARROW),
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
                epochs = min(-(-updates * _BATCH // len(inputs)), _MOST_EPOCHS)
                try:
                    learner.set_params(learning_rate_init=rate, max_iter=epochs).fit(inputs, right)
                except UserWarning as interruption:
                    raise KeyboardInterrupt from interruption
        (first, second, last), biases = learner.coefs_, learner.intercepts_
        features = len(means)
        layers = (first[:features], first[features:] + biases[0], second, biases[1])
        arrays = [
            array.astype(np.float32)
            for array in (means, scales, *layers, np.append(last, biases[2]))
        ]
        return cls(*map(_read_only, arrays))

    def probabilities(self, evidence: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """The chance that each row's name is right."""
        return _evaluate(self, evidence, ranks)

    def parts(self) -> Parts:
        """What is stored."""
        return self._asdict()

    @classmethod
    def from_stored(cls, stored: Stored, features: int, depth: int) -> Network:
        """Open a stored network, checking its shapes."""
        shapes = [
            *[(features,), (features,), (features, _WIDTH), (depth, _WIDTH)],
            *[(_WIDTH, _NARROW), (_NARROW,), (_NARROW + 1,)],
        ]
        named = zip(cls._fields, shapes, strict=True)
        arrays = [stored.array(name, np.float32, shape) for name, shape in named]
        require(all(np.all(np.abs(array) < 1e6) for array in arrays), "the calibration")
        return cls(*arrays)


def _read_only(array: np.ndarray) -> np.ndarray:
    """As stored arrays are, so that fitted and loaded networks share one compiled kernel."""
    array.flags.writeable = False
    return array


@kernel
def _evaluate(network: Network, evidence: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Row by row, unlike BLAS, so that no result depends on the rest of the batch."""
    probabilities = np.empty(len(evidence), np.float32)
    wide, narrow = np.empty(_WIDTH, np.float32), np.empty(_NARROW, np.float32)
    limit, zero = np.float32(_MOST_DEVIATIONS), np.float32(0)
    for row, rank in enumerate(ranks):
        for unit in range(_WIDTH):
            wide[unit] = network.rank_biases[rank, unit]
        for column in range(evidence.shape[1]):
            value = (evidence[row, column] - network.means[column]) * network.scales[column]
            value = min(max(value, -limit), limit)
            for unit in range(len(wide)):
                wide[unit] += value * network.first[column, unit]
        for unit in range(_NARROW):
            narrow[unit] = network.second_bias[unit]
        for column in range(_WIDTH):
            value = max(wide[column], zero)
            for unit in range(len(narrow)):
                narrow[unit] += value * network.second[column, unit]
        logit = network.last[_NARROW]
        for unit in range(_NARROW):
            logit += max(narrow[unit], zero) * network.last[unit]
        probabilities[row] = 1 / (1 + np.exp(-np.float64(logit)))
    return probabilities
