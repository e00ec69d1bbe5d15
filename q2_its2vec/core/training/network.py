"""Fitting the network that turns features into probabilities.

One network's answers depend on its random start. So several are trained, and one more learns their
mean answer (Hinton, Vinyals and Dean 2015). scikit-learn's can learn neither from probabilities nor
from weighted rows.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from q2_its2vec.core.step4_methods.network import (
    BEND,
    NARROW,
    WIDTH,
    Network,
    activate,
    softmax,
    standardised,
)


class _Course(NamedTuple):
    """How a network is trained."""

    updates: int
    rate: float
    decay: float


_BATCH, MOST_EPOCHS = 512, 80
# Many queries come from one reference, so a network without much decay learns them by heart.
# The teachers' answers hold no such noise. Many quick teachers agree better than few thorough ones.
_ALONE, _TEACHER, _STUDENT = (
    _Course(2500, 0.01, 3e-4),
    _Course(1250, 0.02, 3e-4),
    _Course(12_000, 0.03, 1e-5),
)
_LEAST_TEACHERS, _MOST_TEACHERS = 4, 24
# Adam's memory of gradients and of their squares.
_MEMORIES = 0.9, 0.995
_ROWS_AT_ONCE = 2048


class _Lessons(NamedTuple):
    """By row: the inputs, the probability of each outcome, and a weight."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def fit_network(
    features: np.ndarray,
    ranks: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    depth: int,
    seed: int,
    outcomes: int,
    most_epochs: int = MOST_EPOCHS,
) -> Network:
    """Learn from rows of features, and the rank, outcome and weight of each."""
    means, scales = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), 0.01)
    means, scales = _fixed(means), _fixed(scales)
    inputs = np.empty((len(features), len(means) + depth), np.float32)
    for first in range(0, len(inputs), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        inputs[rows] = standardised(features[rows], ranks[rows], means, scales, inputs.shape[1]).T
    targets = np.eye(outcomes, dtype=np.float32)[labels.astype(np.int64)]
    lessons = _Lessons(inputs, targets, (weights / weights.mean()).astype(np.float32))
    with threadpool_limits(1):
        layers = _distil(lessons, most_epochs, np.random.default_rng(seed))
    return Network(means, scales, *map(_fixed, layers))


def _fixed(array: np.ndarray) -> np.ndarray:
    """Read-only, as stored arrays are, so that fitted and loaded networks share their kernels."""
    fixed = array.astype(np.float32)
    fixed.flags.writeable = False
    return fixed


def _distil(lessons: _Lessons, most_epochs: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Each layer's weights, with its biases as a last row. Few rows get one network alone."""
    inputs, budget = lessons.inputs, max(most_epochs * len(lessons.inputs) // _BATCH, 1)
    sizes = inputs.shape[1], WIDTH, NARROW, lessons.targets.shape[1]

    def within_budget(course: _Course) -> _Course:
        return course._replace(updates=min(course.updates, budget))

    def from_scratch(course: _Course) -> list[np.ndarray]:
        start = [
            rng.standard_normal((rows + 1, columns), np.float32) * (2 / (rows + columns)) ** 0.5
            for rows, columns in pairwise(sizes)
        ]
        return _train(start, lessons, course, rng)

    count = min(budget // _TEACHER.updates, _MOST_TEACHERS)
    if count < _LEAST_TEACHERS:
        return from_scratch(within_budget(_ALONE))
    teachers = [from_scratch(_TEACHER) for _ in range(count)]
    blocks = np.array_split(inputs, 1 + len(inputs) // _ROWS_AT_ONCE)
    answers = [
        np.mean([_forward(each, block)[-1] for each in teachers], axis=0) for block in blocks
    ]
    taught = lessons._replace(targets=np.ascontiguousarray(np.hstack(answers).T))
    return _train(teachers[0], taught, within_budget(_STUDENT), rng)


def _train(
    start: list[np.ndarray], lessons: _Lessons, course: _Course, rng: np.random.Generator
) -> list[np.ndarray]:
    """Adam (Kingma and Ba 2015), at a rate that falls to 0 over the later half of the updates."""
    updates, top_rate, decay = course
    flat = np.concatenate([layer.ravel() for layer in start])
    parts = np.split(flat, np.cumsum([layer.size for layer in start[:-1]]))
    layers = [part.reshape(layer.shape) for part, layer in zip(parts, start, strict=True)]
    # Biases do not decay.
    decays = np.concatenate(
        [np.repeat([decay, 0], [layer[:-1].size, layer[-1].size]) for layer in start],
        dtype=np.float32,
    )
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    for update, rows in zip(range(updates), _batches(len(lessons.inputs), rng), strict=False):
        batch = _Lessons(*(column.take(rows, axis=0) for column in lessons))
        gradient = _gradient(layers, batch) + decays * flat
        mean += (1 - _MEMORIES[0]) * (gradient - mean)
        # The small terms keep idle weights out of the denormal numbers, which are slow.
        square += (1 - _MEMORIES[1]) * (gradient * gradient + 1e-16 - square)
        rate = (
            top_rate
            * min(2 * (1 - update / updates), 1)
            * (1 - _MEMORIES[1] ** (update + 1)) ** 0.5
        )
        flat -= rate * mean / np.sqrt(square) + 1e-12
    return layers


def _batches(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(count), max(count // _BATCH, 1))


def _forward(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer's values and the probabilities, all with a row a unit."""
    values = [inputs.T]
    for layer in layers:
        sums = layer[:-1].T @ values[-1]
        sums += layer[-1, :, None]
        (softmax if layer is layers[-1] else activate)(sums)
        values.append(sums)
    return values


def _gradient(layers: list[np.ndarray], batch: _Lessons) -> np.ndarray:
    """Of the mean weighted cross-entropy, by all layers' weights end to end."""
    *values, errors = _forward(layers, batch.inputs)
    errors -= batch.targets.T
    errors *= batch.weights / len(batch.weights)
    parts, ones = [], np.ones_like(batch.weights)
    for layer, inputs in zip(layers[::-1], values[::-1], strict=True):
        parts += [errors @ ones, (inputs @ errors.T).ravel()]
        if layer is not layers[0]:
            # The slope of the activation, from its value.
            squares = inputs * inputs
            errors = layer[:-1] @ errors * (squares / (squares + BEND / 4))
    return np.concatenate(parts[::-1])
