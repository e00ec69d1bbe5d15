"""Counting a step's votes."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.taxonomy.tree import Taxonomy


class Ballots(NamedTuple):
    """Each tree's label as int32[sequences, views, trees], and each view's weight by sequence."""

    labels: np.ndarray
    view_weights: np.ndarray


def tally(ballots: Ballots, step: Step, priors: np.ndarray | None) -> np.ndarray:
    """Each sequence's share of votes for each branch."""
    weights = np.ones(step.choices)
    if priors is not None:
        weights[:] = [priors[branch.classes].mean() for branch in step.branches]
    return _tally(*ballots, weights)


def descend(
    ballots: Ballots, step: Step, taxonomy: Taxonomy, priors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow the best supported child below the step's taxon, for as long as any has a vote.

    A taxon's support is the sum of the cubes of its classes' shares. A plain sum would let the
    stray votes for a large genus outweigh one species that many trees agree on.

    Returns the last node, the share of votes on the path at each rank below the step's, and the
    support of all the step's classes together, which is high where the trees agree.
    """
    weights = np.ones(step.choices) if priors is None else priors[step.classes].astype(np.float64)
    paths = taxonomy.ancestors[step.classes]
    return _descend(*ballots, weights, paths, step.taxon, taxonomy.ranks[step.taxon], len(taxonomy))


@inlined
def _count(
    labels: np.ndarray,
    view_weights: np.ndarray,
    weights: np.ndarray,
    votes: np.ndarray,
    named: np.ndarray,
) -> tuple[int, float]:
    """Add one sequence's weighted votes up by label, and list the labels that have any."""
    count, total = 0, 0.0
    for view in range(len(view_weights)):
        if view_weights[view] > 0:
            for label in labels[view]:
                vote = view_weights[view] * weights[label]
                named[count] = label
                count += votes[label] == 0 and vote > 0
                votes[label] += vote
                total += vote
    return count, total


@kernel
def _tally(labels: np.ndarray, view_weights: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares, named = (
        np.zeros((len(view_weights), len(weights))),
        np.empty(len(weights) + 1, np.int32),
    )
    for row in range(len(view_weights)):
        count, total = _count(labels[row], view_weights[row], weights, shares[row], named)
        for label in named[:count]:
            shares[row, label] /= total
    return shares


@kernel
def _descend(
    labels: np.ndarray,
    view_weights: np.ndarray,
    weights: np.ndarray,
    paths: np.ndarray,
    top: int,
    top_rank: int,
    taxa: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes = np.full(len(view_weights), top, np.int32)
    shares = np.zeros((len(view_weights), paths.shape[1]), np.float32)
    votes, named = np.zeros(len(weights)), np.empty(len(weights) + 1, np.int32)
    agreement = np.zeros(len(view_weights))
    within, support = np.zeros(taxa), np.zeros(taxa)
    for row in range(len(view_weights)):
        count, total = _count(labels[row], view_weights[row], weights, votes, named)
        for label in named[:count]:
            share = votes[label] / total
            agreement[row] += share * share * share
            for node in paths[label]:
                if node >= 0:
                    within[node] += share
                    support[node] += share * share * share
        rank = top_rank
        while True:
            child, child_rank = _best_child(paths, named[:count], nodes[row], rank, support)
            if child < 0:
                break
            shares[row, rank + 1 : child_rank + 1] = within[child]
            nodes[row], rank = child, child_rank
        for label in named[:count]:
            votes[label] = 0
            for node in paths[label]:
                within[node] = support[node] = 0
    return nodes, shares, agreement


@inlined
def _best_child(
    paths: np.ndarray, labels: np.ndarray, node: int, rank: int, support: np.ndarray
) -> tuple[int, int]:
    """The best supported child on these labels' paths, and its rank; -1 if none goes deeper."""
    best = best_rank = -1
    for label in labels:
        if rank < 0 or paths[label, rank] == node:
            for below in range(rank + 1, paths.shape[1]):
                child = paths[label, below]
                if child >= 0:
                    if best < 0 or support[child] > support[best]:
                        best, best_rank = child, below
                    break
    return best, best_rank
