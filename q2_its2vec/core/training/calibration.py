"""Calibrating a method: from its judged names to a network, and the mix that it was trained on."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.step4_methods.network import Network
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.step4_methods.outcomes import OUTCOMES
from q2_its2vec.core.training.network import MOST_EPOCHS, fit_network
from q2_its2vec.core.training.queries import UNKNOWN, SimulatedQueries, too_small

log = logging.getLogger(__name__)


class Examples(NamedTuple):
    """A row for each name that can be judged: if it is right, and its query's kind and weight."""

    features: np.ndarray
    ranks: np.ndarray
    right: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray

    def fit(self, depth: int, seed: int, most_epochs: int = MOST_EPOCHS) -> Network:
        """Learn each row's outcome, in a tree of so many ranks."""
        if self.right.all() or not self.right.any():
            raise too_small()
        log.info("Calibrating on %s names", f"{len(self.right):,}")
        outcomes = self.right * len(QueryKind) + self.kinds
        return fit_network(
            self.features, self.ranks, outcomes, self.weights, depth, seed, OUTCOMES, most_epochs
        )


def trained_mix(draws: Iterable[SimulatedQueries], species: int) -> np.ndarray:
    """The share of each kind, never 0, among the queries whose name at that rank is known."""
    counts = np.ones(len(QueryKind))
    for queries in draws:
        judged = queries.truth[:, species] != UNKNOWN
        counts += np.bincount(
            queries.kinds[judged], queries.weights[judged], minlength=len(QueryKind)
        )
    mix: np.ndarray = counts / counts.sum()
    return mix
