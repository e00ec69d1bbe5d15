"""A small neural network that turns the features of a name into the probability that it is right.

Boosted trees were no better once kept from telling taxa apart by their exact sizes, which give
away whether a simulated query's own relatives were hidden. A smooth function cannot read that.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.storage import Parts, Stored, require

WIDTH = 32
NARROW = 16
# A feature far outside what training showed counts as the edge of it.
MOST_DEVIATIONS = 6.0
BEND = np.float32(2)
# No outcome is quite impossible, so that any mix of them has a sum.
_LEAST_LOGIT = np.float32(-30)
# So many rows' inputs stay in the processor's nearest caches.
_BLOCK = 512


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
        inputs = np.subtract(features.T, self.means[:, None], order="C")
        inputs *= self.scales[:, None]
        wide = self.rank_biases.T.take(ranks, axis=1)
        narrow, logits = (
            np.full((len(bias), len(ranks)), bias[:, None])
            for bias in (self.second_bias, self.last[-1])
        )
        np.maximum(np.minimum(inputs, MOST_DEVIATIONS, out=inputs), -MOST_DEVIATIONS, out=inputs)
        _add_products(inputs, self.first, wide)
        activate(wide)
        _add_products(wide, self.second, narrow)
        activate(narrow)
        _add_products(narrow, self.last, logits)
        softmax(logits)
        return logits.T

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


def softmax(logits: np.ndarray) -> None:
    """Turn each column into probabilities."""
    logits -= logits.max(axis=0)
    np.exp(np.maximum(logits, _LEAST_LOGIT, out=logits), out=logits)
    logits /= reduce(np.add, logits)


@kernel
def activate(sums: np.ndarray) -> None:
    """Apply squareplus (Barron 2021): a rounded rectifier, whose fits vary less by seed."""
    for unit in range(len(sums)):
        for column in range(sums.shape[1]):
            value = sums[unit, column]
            sums[unit, column] = np.float32(0.5) * (value + np.sqrt(value * value + BEND))


@kernel
def _add_products(inputs: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add a layer's products to its sums. Both they and the inputs have a row a unit.

    Unlike BLAS, it adds in one order, so that no result depends on the rest of the batch.
    """
    whole = len(inputs) // 4 * 4
    for start in range(0, sums.shape[1], _BLOCK):
        columns = range(np.uint64(start), np.uint64(min(start + _BLOCK, sums.shape[1])))
        for unit in range(len(sums)):
            for row in range(0, whole, 4):
                a, b = weights[row, unit], weights[row + 1, unit]
                c, d = weights[row + 2, unit], weights[row + 3, unit]
                for column in columns:
                    sums[unit, column] += (
                        a * inputs[row, column] + b * inputs[row + 1, column]
                    ) + (c * inputs[row + 2, column] + d * inputs[row + 3, column])
            for row in range(whole, len(inputs)):
                a = weights[row, unit]
                for column in columns:
                    sums[unit, column] += a * inputs[row, column]
