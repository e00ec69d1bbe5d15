"""The taxa that a read's hits put forward."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import HITS_PER_READ

# Kernels call an intrinsic without its first parameter, which its annotations do not convey.
trailing_zeros: Any = numbers.trailing_zeros

# Each proposal costs a pass of the network, and the fifth nearest taxon is almost never right.
_PROPOSED_AT_A_RANK = 4
# Enough equally near taxa that none of them comes near any usual confidence.
_TIED_AT_A_RANK = 8
# A taxon contends while sampling error could explain its lag: some edits, more for distant reads.
_MOST_LAG_FACTOR, _MOST_LAG = 1.5, 0.03


class Proposals(NamedTuple):
    """Read ``i`` has the proposals from ``starts[i]`` to ``starts[i + 1]``, by rank.

    Attributes
    ----------
    order
        Each read's hits, nearest first.
    groups
        Where the proposals of each read and rank start, and the last end.
    reads, nodes, ranks, parents
        Each proposal's read, taxon and rank, and the proposal of its parent; -1 for the root.
    own, rivals
        One bit for each place in `order`: the hits that bear the name, and another of its rank.
    leading, identical
        Whether no other taxon of its rank is nearer, and whether it also has a reference that the
        read does not differ from.
    """

    starts: np.ndarray
    order: np.ndarray
    groups: np.ndarray
    reads: np.ndarray
    nodes: np.ndarray
    ranks: np.ndarray
    parents: np.ndarray
    own: np.ndarray
    rivals: np.ndarray
    leading: np.ndarray
    identical: np.ndarray


_COLUMNS = Proposals._fields[3:]
_PROPOSAL = np.dtype(list(zip(_COLUMNS, 6 * [np.int64] + 2 * [np.bool_], strict=True)), align=True)


def propose(members: Membership, hits: Hits) -> Proposals:
    """At each rank, the few nearest taxa under proposed parents, and a child for every parent."""
    starts, order = np.zeros(len(hits.rows) + 1, np.int64), np.empty(hits.rows.shape, np.uint8)
    found: np.ndarray = np.empty(hits.rows.size * members.ancestors.shape[1], _PROPOSAL)
    _sort(hits.distances, order)
    _propose(members.ancestors, hits.labels, hits.distances, hits.edits, order, starts, found)
    reads, nodes, ranks, *rest = (found[name][: starts[-1]].copy() for name in _COLUMNS)
    keys = np.multiply(reads, members.ancestors.shape[1]) + ranks
    groups = np.flatnonzero(np.diff(keys, prepend=-1, append=-1) != 0)
    return Proposals(starts, order, groups, reads, nodes, ranks, *rest)


@kernel
def _sort(distances: np.ndarray, order: np.ndarray) -> None:
    """By counting, which has no branch to mispredict. Equal hits keep their order."""
    for read in range(len(order)):
        taken = 0
        for lane in range(HITS_PER_READ):
            nearer = 0
            for other in range(HITS_PER_READ):
                nearer += distances[read, other] < distances[read, lane]
            place = nearer + trailing_zeros(~(taken >> nearer))
            order[read, place] = lane
            taken |= 1 << place


@kernel
def _propose(
    ancestors: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    edits: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
) -> None:
    depth = ancestors.shape[1]
    taxa, count = np.empty((depth, HITS_PER_READ), np.int32), 0
    for read in range(len(order)):
        # As bits: the hits whose taxa so far were all proposed, and whose last one has no child.
        followed = childless = 0
        for place in range(HITS_PER_READ):
            lane = order[read, place]
            followed |= (distances[read, lane] < FAR) << place
            label = np.uint32(labels[read, lane])
            for rank in range(depth):
                taxa[rank, place] = ancestors[label, rank]
        near = followed
        for rank in range(depth):
            named = 0
            for place in range(HITS_PER_READ):
                named |= (taxa[rank, place] >= 0) << place
            waiting, first, best = named & followed, count, 0.0
            followed &= ~named
            while waiting:
                place = trailing_zeros(waiting)
                node, lane, own = taxa[rank, place], order[read, place], 0
                distance = distances[read, lane]
                best = distance if count == first else best
                leads = distance == best
                has_room = count - first < (_TIED_AT_A_RANK if leads else _PROPOSED_AT_A_RANK)
                is_only_child = childless >> place & 1
                if not (
                    is_only_child or (has_room and distance <= _MOST_LAG_FACTOR * best + _MOST_LAG)
                ):
                    waiting &= childless
                    continue
                for other in range(HITS_PER_READ):
                    own |= (taxa[rank, other] == node) << other
                own &= near
                parent = first - 1
                while parent >= starts[read] and not found[parent].own & own:
                    parent -= 1
                if is_only_child:
                    childless &= ~found[parent].own
                row = found[count]
                row.reads, row.nodes, row.ranks = read, node, rank
                row.parents = parent if parent >= starts[read] else -1
                row.own, row.rivals = own, named & near & ~own
                row.leading, row.identical = leads, leads and edits[read, lane] == 0
                waiting, followed, childless = waiting & ~own, followed | own, childless | own
                count += 1
        starts[read + 1] = count
