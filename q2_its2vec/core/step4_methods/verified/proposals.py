"""The taxa that a read's neighbours put forward."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import CANDIDATES
from q2_its2vec.core.taxonomy.tree import ROOT

_PROPOSED_AT_A_RANK = 4
_TIED_AT_A_RANK = 8


class Census(NamedTuple):
    """The tree, each reference's node, and the rows and classes that each taxon holds."""

    ancestors: np.ndarray
    parents: np.ndarray
    ranks: np.ndarray
    nodes: np.ndarray
    first_rows: np.ndarray
    end_rows: np.ndarray
    classes_before: np.ndarray

    @classmethod
    def of(cls, reference: Reference) -> Census:
        """Count a reference."""
        taxonomy, nodes = reference.taxonomy, reference.nodes
        first_rows = np.searchsorted(nodes, np.arange(len(taxonomy)))
        end_rows = np.searchsorted(nodes, taxonomy.ends)
        classes_before = np.cumsum(np.r_[0, nodes[1:] != nodes[:-1], 1])
        tree = taxonomy.ancestors, taxonomy.parents, taxonomy.ranks
        return cls(*tree, nodes, first_rows, end_rows, classes_before)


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
def propose(census: Census, hits: Hits) -> Proposals:
    """At each rank, the few nearest taxa under proposed parents, and a child for every parent."""
    depth = census.ancestors.shape[1]
    starts = np.zeros(len(hits.rows) + 1, np.int64)
    nodes = np.empty(len(hits.rows) * depth * CANDIDATES, np.int32)
    leading, identical = np.empty(len(nodes), np.bool_), np.empty(len(nodes), np.bool_)
    order, has_child = np.empty(CANDIDATES, np.int64), np.empty(depth * CANDIDATES, np.bool_)
    count = 0
    for read, distances in enumerate(hits.distances):
        near, start = _sort_near(distances, order), count
        for rank in range(depth):
            first, best = count, 0.0
            for place in order[:near]:
                node = census.ancestors[census.nodes[hits.rows[read, place]], rank]
                if node < 0 or _find(nodes, first, count, node) >= 0:
                    continue
                parent = _find(nodes, start, first, census.parents[node])
                if parent < 0 and census.parents[node] != ROOT:
                    continue
                best = distances[place] if count == first else best
                leads = distances[place] == best
                has_room = count - first < (_TIED_AT_A_RANK if leads else _PROPOSED_AT_A_RANK)
                contends = has_room and distances[place] <= 1.5 * best + 0.03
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
