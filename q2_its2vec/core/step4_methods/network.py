"""A small neural network that turns the features of a name into the probability that it is right.

Boosted trees were no better once kept from telling taxa apart by their exact sizes, which give
away whether a simulated query's own relatives were hidden. A smooth function cannot read that.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.storage import Parts, Stored, require

WIDTH = 32
NARROW = 16
# A feature far outside what training showed counts as the edge of it.
MOST_DEVIATIONS = 6.0
BEND = np.float32(2)
# No outcome is quite impossible, so that any mix of them has a sum.
_LEAST_LOGIT = np.float32(-30)
# So many rows' inputs stay in the processor's nearest caches.
_BLOCK = 256


class Network(NamedTuple):
    """Two hidden layers. The inputs are the features, and then a flag for each rank.

    A layer has a row of weights for each input, and a last one of biases.
    """

    means: np.ndarray
    scales: np.ndarray
    first: np.ndarray
    second: np.ndarray
    last: np.ndarray

    def distributions(self, features: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Each row's probability of each outcome."""
        values = standardised(features, ranks, self.means, self.scales, len(self.first) - 1)
        for layer in (self.first, self.second, self.last):
            sums = np.empty((layer.shape[1], len(ranks)), np.float32)
            _multiply(values, layer, sums)
            (softmax if layer is self.last else activate)(sums)
            values = sums
        return values.T

    def parts(self) -> Parts:
        """What is stored."""
        return self._asdict()

    @classmethod
    def from_stored(cls, stored: Stored, inputs: int, depth: int, outcomes: int) -> Network:
        """Open a stored network, checking its shapes."""
        layers = (inputs + depth + 1, WIDTH), (WIDTH + 1, NARROW), (NARROW + 1, outcomes)
        shapes = [(inputs,), (inputs,), *layers]
        named = zip(cls._fields, shapes, strict=True)
        arrays = [stored.array(name, np.float32, shape) for name, shape in named]
        require(all(np.all(np.abs(array) < 1e6) for array in arrays), "the calibration")
        return cls(*arrays)


def standardised(
    features: np.ndarray, ranks: np.ndarray, means: np.ndarray, scales: np.ndarray, count: int
) -> np.ndarray:
    """So many inputs, a row each."""
    inputs = np.empty((count, len(ranks)), np.float32)
    _standardise(np.ascontiguousarray(features.T, np.float32), means, scales, inputs)
    inputs[len(means) :] = (
        ranks.astype(np.int16) == np.arange(count - len(means), dtype=np.int16)[:, None]
    )
    return inputs


@in_place
def _standardise(
    features: np.ndarray, means: np.ndarray, scales: np.ndarray, inputs: np.ndarray
) -> None:
    limit = np.float32(MOST_DEVIATIONS)
    for row in range(len(features)):
        mean, scale = means[row], scales[row]
        for column in range(features.shape[1]):
            inputs[row, column] = min(max((features[row, column] - mean) * scale, -limit), limit)


def softmax(logits: np.ndarray) -> None:
    """Turn each column into probabilities."""
    logits -= logits.max(axis=0)
    np.exp(np.maximum(logits, _LEAST_LOGIT, out=logits), out=logits)
    logits /= reduce(np.add, logits)


@in_place
def activate(sums: np.ndarray) -> None:
    """Apply squareplus (Barron 2021): a rounded rectifier, whose fits vary less by seed."""
    for unit in range(len(sums)):
        for column in range(sums.shape[1]):
            value = sums[unit, column]
            sums[unit, column] = np.float32(0.5) * (value + np.sqrt(value * value + BEND))


@in_place
def _multiply(inputs: np.ndarray, layer: np.ndarray, sums: np.ndarray) -> None:
    """Fill in a layer's sums, which like the inputs have a row a unit.

    Unlike BLAS, it adds in one order, so that no result depends on the rest of the batch. A last
    odd unit takes the place of its partner too.
    """
    whole = len(inputs) // 4 * 4
    for start in range(0, sums.shape[1], _BLOCK):
        columns = range(np.uint64(start), np.uint64(min(start + _BLOCK, sums.shape[1])))
        for unit in range(len(sums)):
            bias = layer[len(inputs), unit]
            for column in columns:
                sums[unit, column] = bias
            for row in range(whole, len(inputs)):
                a = layer[row, unit]
                for column in columns:
                    sums[unit, column] += a * inputs[row, column]
        for unit in range(0, len(sums), 2):
            other = min(unit + 1, len(sums) - 1)
            for row in range(0, whole, 4):
                a, b = layer[row, unit], layer[row + 1, unit]
                c, d = layer[row + 2, unit], layer[row + 3, unit]
                e, f = layer[row, other], layer[row + 1, other]
                g, h = layer[row + 2, other], layer[row + 3, other]
                for column in columns:
                    w, x = inputs[row, column], inputs[row + 1, column]
                    y, z = inputs[row + 2, column], inputs[row + 3, column]
                    first, second = sums[unit, column], sums[other, column]
                    sums[unit, column] = first + ((a * w + b * x) + (c * y + d * z))
                    sums[other, column] = second + ((e * w + f * x) + (g * y + h * z))
