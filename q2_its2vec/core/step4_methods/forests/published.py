"""Voting as the papers describe it: the leading branch only, and the class with most votes."""

import numpy as np

from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import Step, holds, taxa_by_rank


def vote(
    hierarchy: Hierarchy, view: View, priors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each read's class and, at each rank, the share of votes within its taxon.

    Shares are multiplied down the forests. A read outside the view stays at the root.
    """
    taxonomy = hierarchy.reference.taxonomy
    nodes = np.zeros(len(view.weight), np.int32)
    shares = np.ones((len(nodes), len(taxonomy.rank_names)), np.float32)
    pending = [(hierarchy.plan, np.flatnonzero(view.weight))]
    while pending:
        step, reads = pending.pop()
        if not len(reads):
            continue
        winners, voted, weights = elect(hierarchy, step, view, reads, priors)
        below = taxonomy.ranks[step.taxon] + 1
        if step.branches:
            taken = step.labels(winners)
            shares[reads, below:] *= (weights * (step.labels(voted) == taken[:, None])).sum(
                axis=1, keepdims=True
            )
            pending += [(branch, reads[taken == n]) for n, branch in enumerate(step.branches)]
            continue
        nodes[reads] = winners
        for rank, taxa in enumerate(taxa_by_rank(taxonomy, winners).T[below:], below):
            shares[reads, rank] *= (weights * holds(taxonomy, taxa[:, None], voted)).sum(axis=1)
    return nodes, shares * (taxa_by_rank(taxonomy, nodes) >= 0)


def elect(
    hierarchy: Hierarchy, step: Step, view: View, reads: np.ndarray, priors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each read, a class of the step's winner, each tree's class, and that vote's share.

    An upper forest chooses among all taxa of the next rank, before the small ones become Other.
    """
    reference, (forest,) = hierarchy.reference, hierarchy.forests[step]
    voted = reference.nodes[forest.votes(view.levels(step)[reads])]
    choices = step.targets(reference.taxonomy)[voted]
    weights = np.ones(voted.shape) if priors is None else priors[choices]
    weights /= weights.sum(axis=1, keepdims=True)
    keys = choices + len(reference.taxonomy) * np.arange(len(reads))[:, None]
    _, groups = np.unique(keys.ravel(), return_inverse=True)
    totals = np.bincount(groups, weights.ravel())[groups].reshape(voted.shape)
    # Of equal choices the earliest tree's wins, so the reference's order decides nothing.
    return voted[np.arange(len(reads)), totals.argmax(axis=1)], voted, weights
