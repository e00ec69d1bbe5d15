"""A small neural network that turns the features of a name into the probability that it is right.

Boosted trees were no better once kept from telling taxa apart by their exact sizes, which give
away whether a simulated query's own relatives were hidden. A smooth function cannot read that.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.storage import Parts, Stored, require

WIDTH = 32
NARROW = 16
# A feature far outside what training showed counts as the edge of it.
MOST_DEVIATIONS = 6.0
# No outcome is quite impossible, so that any mix of them has a sum.
_LEAST_LOGIT = np.float32(-30)


class Network(NamedTuple):
    """Two hidden layers. Each rank has its own first bias."""

    means: np.ndarray
    scales: np.ndarray
    first: np.ndarray
    rank_biases: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray

    def distributions(self, features: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Each row's probability of each outcome."""
        return _evaluate(self, features, ranks)

    def parts(self) -> Parts:
        """What is stored."""
        return self._asdict()

    @classmethod
    def from_stored(cls, stored: Stored, inputs: int, depth: int, outcomes: int) -> Network:
        """Open a stored network, checking its shapes."""
        shapes = [
            *[(inputs,), (inputs,), (inputs, WIDTH), (depth, WIDTH)],
            *[(WIDTH, NARROW), (NARROW,), (NARROW + 1, outcomes)],
        ]
        named = zip(cls._fields, shapes, strict=True)
        arrays = [stored.array(name, np.float32, shape) for name, shape in named]
        require(all(np.all(np.abs(array) < 1e6) for array in arrays), "the calibration")
        return cls(*arrays)


@kernel
def _evaluate(network: Network, features: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Row by row, unlike BLAS, so that no result depends on the rest of the batch."""
    probabilities = np.empty((len(features), network.last.shape[1]), np.float32)
    wide, narrow = np.empty(WIDTH, np.float32), np.empty(NARROW, np.float32)
    limit, zero = np.float32(MOST_DEVIATIONS), np.float32(0)
    for row, rank in enumerate(ranks):
        for unit in range(WIDTH):
            wide[unit] = network.rank_biases[rank, unit]
        for column in range(features.shape[1]):
            value = (features[row, column] - network.means[column]) * network.scales[column]
            value = min(max(value, -limit), limit)
            for unit in range(len(wide)):
                wide[unit] += value * network.first[column, unit]
        for unit in range(NARROW):
            narrow[unit] = network.second_bias[unit]
        for column in range(WIDTH):
            value = max(wide[column], zero)
            for unit in range(len(narrow)):
                narrow[unit] += value * network.second[column, unit]
        outcomes = probabilities[row]
        for outcome in range(len(outcomes)):
            outcomes[outcome] = network.last[NARROW, outcome]
        for unit in range(NARROW):
            value = max(narrow[unit], zero)
            for outcome in range(len(outcomes)):
                outcomes[outcome] += value * network.last[unit, outcome]
        highest, total = outcomes.max(), zero
        for outcome in range(len(outcomes)):
            outcomes[outcome] = np.exp(max(outcomes[outcome] - highest, _LEAST_LOGIT))
            total += outcomes[outcome]
        for outcome in range(len(outcomes)):
            outcomes[outcome] /= total
    return probabilities
