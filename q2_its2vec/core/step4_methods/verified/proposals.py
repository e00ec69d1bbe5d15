"""The taxa that a read's hits put forward."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import HITS_PER_READ
from q2_its2vec.core.taxonomy.tree import ROOT

# Each proposal costs a pass of the network, and the fifth nearest taxon is almost never right.
_PROPOSED_AT_A_RANK = 4
# Enough equally near taxa that none of them comes near any usual confidence.
_TIED_AT_A_RANK = 8
# A taxon contends while sampling error could explain its lag: some edits, more for distant reads.
_MOST_LAG_FACTOR, _MOST_LAG = 1.5, 0.03


class Proposals(NamedTuple):
    """Read ``i`` has the proposals from ``starts[i]`` to ``starts[i + 1]``, by rank.

    `leading` marks the taxa that no other of their rank is nearer than, and `identical` those of
    them with a reference that the read does not differ from.
    """

    starts: np.ndarray
    nodes: np.ndarray
    leading: np.ndarray
    identical: np.ndarray

    @property
    def reads(self) -> np.ndarray:
        """The read that each proposal is for."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


@kernel
def propose(members: Membership, hits: Hits) -> Proposals:
    """At each rank, the few nearest taxa under proposed parents, and a child for every parent."""
    depth = members.ancestors.shape[1]
    starts = np.zeros(len(hits.rows) + 1, np.int64)
    nodes = np.empty(len(hits.rows) * depth * HITS_PER_READ, np.int32)
    leading, identical = np.empty(len(nodes), np.bool_), np.empty(len(nodes), np.bool_)
    order, has_child = np.empty(HITS_PER_READ, np.int64), np.empty(depth * HITS_PER_READ, np.bool_)
    count = 0
    for read, distances in enumerate(hits.distances):
        near, start = _sort_near(distances, order), count
        for rank in range(depth):
            first, best = count, 0.0
            for place in order[:near]:
                node = members.ancestors[hits.labels[read, place], rank]
                if node < 0 or _find(nodes, first, count, node) >= 0:
                    continue
                parent = _find(nodes, start, first, members.parents[node])
                if parent < 0 and members.parents[node] != ROOT:
                    continue
                best = distances[place] if count == first else best
                leads = distances[place] == best
                has_room = count - first < (_TIED_AT_A_RANK if leads else _PROPOSED_AT_A_RANK)
                contends = has_room and distances[place] <= _MOST_LAG_FACTOR * best + _MOST_LAG
                if contends or (parent >= 0 and not has_child[parent - start]):
                    nodes[count], leading[count], has_child[count - start] = node, leads, False
                    identical[count] = leads and hits.edits[read, place] == 0
                    if parent >= 0:
                        has_child[parent - start] = True
                    count += 1
        starts[read + 1] = count
    return Proposals(starts, nodes[:count], leading[:count], identical[:count])


@inlined
def _sort_near(distances: np.ndarray, order: np.ndarray) -> int:
    """Write the places of the candidates that count, nearest first; return how many they are."""
    near = 0
    for place, distance in enumerate(distances):
        if distance < FAR:
            slot = near
            while slot and distances[order[slot - 1]] > distance:
                order[slot] = order[slot - 1]
                slot -= 1
            order[slot] = place
            near += 1
    return near


@inlined
def _find(nodes: np.ndarray, first: int, end: int, node: int) -> int:
    place = end - 1
    while place >= first and nodes[place] != node:
        place -= 1
    return place if place >= first else -1
