"""Which name each hit speaks for: its own, unless the hits around it say better."""

from __future__ import annotations

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.ranking import HITS_OF_A_CLASS

# Only near a read are its hits near each other too.
_NEAR = 0.03
# How much farther than a hit the others may be that vote on its genus, family, order and higher
# taxa. Two genera can lie within a few edits, and two classes hardly within a tenth.
_LAGS = np.array([0.005, 0.03, 0.05, 0.12])
# One against three is the smallest majority that a second wrong label could not make.
_LEAST_VOTES, _LEAST_VOTE_SHARE = 3, 0.75
# Less than one edit.
_EQUALLY_NEAR = 0.002


def set_labels(members: Membership, hits: Hits) -> None:
    """Fill in each hit's label: its taxon, or the ancestor down to which that is trusted."""
    _set_labels(members, members.nodes[hits.rows], hits.distances, hits.labels)


@in_place
def _set_labels(
    members: Membership, all_nodes: np.ndarray, all_distances: np.ndarray, all_labels: np.ndarray
) -> None:
    for read in range(len(all_nodes)):
        nodes, distances, labels = all_nodes[read], all_distances[read], all_labels[read]
        for lane, node in enumerate(nodes):
            labels[lane] = node
            if distances[lane] <= _NEAR:
                labels[lane] = _uncontradicted(members, nodes, distances, lane)
            if distances[lane] < FAR and _is_unnamed(members, labels[lane]):
                labels[lane] = _yielding_to_a_name(members, nodes, distances, lane)


@in_place
def _uncontradicted(
    members: Membership, nodes: np.ndarray, distances: np.ndarray, lane: int
) -> int:
    """The hit's taxon, cut above the first rank at which most hits as near agree on another."""
    path = members.ancestors[nodes[lane]]
    for rank in range(min(members.genus + 1, members.species)):
        if path[rank] < 0:
            continue
        limit = distances[lane] + _LAGS[min(members.genus - rank, len(_LAGS) - 1)]
        rival = -1
        for other, node in enumerate(nodes):
            taxon = members.ancestors[node, rank]
            if (
                taxon >= 0
                and taxon != path[rank]
                and distances[other] <= limit
                and (rival < 0 or distances[other] < distances[rival])
            ):
                rival = other
        if rival < 0 or distances[rival] > distances[lane] + _NEAR:
            continue
        against = total = 0.0
        renamed = False
        for other, node in enumerate(nodes):
            taxon = members.ancestors[node, rank]
            if taxon >= 0 and distances[other] <= limit:
                votes = _votes(members, nodes, other)
                total += votes
                if taxon == members.ancestors[nodes[rival], rank]:
                    against += votes
                    renamed |= 0 < members.epithets[node] == members.epithets[nodes[lane]]
        if not renamed and against >= max(_LEAST_VOTES, _LEAST_VOTE_SHARE * total):
            return int(members.parents[path[rank]])
    return int(nodes[lane])


@inlined
def _votes(members: Membership, nodes: np.ndarray, lane: int) -> float:
    """One, or more where the hit stands for those of its class that the index passed over."""
    node, shown = nodes[lane], 0
    for other in nodes:
        shown += other == node
    if shown < HITS_OF_A_CLASS or members.ranks[node] < members.species:
        return 1.0
    return float(np.sqrt((members.end_rows[node] - members.first_rows[node]) / shown))


@inlined
def _is_unnamed(members: Membership, node: int) -> bool:
    """Whether a taxon is a species hypothesis, or the like, without a species' name."""
    return bool(
        members.ranks[node] > members.species and members.ancestors[node, members.species] < 0
    )


@in_place
def _yielding_to_a_name(
    members: Membership, nodes: np.ndarray, distances: np.ndarray, lane: int
) -> int:
    """An unnamed hypothesis may be the very species of a hit as near, so it is no rival."""
    parent = members.parents[nodes[lane]]
    for other, node in enumerate(nodes):
        within = (
            members.ranks[parent] < 0 or members.ancestors[node, members.ranks[parent]] == parent
        )
        if (
            within
            and members.ancestors[node, members.species] >= 0
            and distances[other] <= distances[lane] + _EQUALLY_NEAR
        ):
            return int(parent)
    return int(nodes[lane])
