"""The taxa that a read's hits put forward."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.lanes import first_mark, load, marks_above, prefetch
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ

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


def propose(members: Membership, hits: Hits) -> Proposals:
    """At each rank, the few nearest taxa under proposed parents, and a child for every parent."""
    starts, order = np.zeros(len(hits.rows) + 1, np.int64), np.empty(hits.rows.shape, np.uint8)
    depth = members.ancestors.shape[1]
    numbers = np.empty((7, hits.rows.size * depth + 1), np.int64)
    marks, taxa = (
        np.empty((2, numbers.shape[1]), np.bool_),
        np.empty((depth, HITS_PER_READ), np.int32),
    )
    _sort(hits.distances, order)
    evidence = members.ancestors, hits.labels, hits.distances, hits.edits, order
    groups = _propose(*evidence, taxa, starts, *numbers, *marks)
    columns = (column[: starts[-1]] for column in (*numbers[1:], *marks))
    return Proposals(starts, order, numbers[0, : groups + 1], *columns)


@in_place
def _sort(distances: np.ndarray, order: np.ndarray) -> None:
    """By counting, which has no branch to mispredict. Equal hits keep their order."""
    for read in range(len(order)):
        taken = 0
        for lane in range(HITS_PER_READ):
            nearer = 0
            for other in range(HITS_PER_READ):
                nearer += distances[read, other] < distances[read, lane]
            place = nearer + first_mark(~(taken >> nearer))
            order[read, place] = lane
            taken |= 1 << place


@in_place
def _propose(
    ancestors: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    edits: np.ndarray,
    order: np.ndarray,
    taxa: np.ndarray,
    starts: np.ndarray,
    groups: np.ndarray,
    reads: np.ndarray,
    nodes: np.ndarray,
    ranks: np.ndarray,
    parents: np.ndarray,
    owns: np.ndarray,
    rivals: np.ndarray,
    leading: np.ndarray,
    identical: np.ndarray,
) -> int:
    """Fill in the columns of `Proposals`, and count the groups."""
    depth = ancestors.shape[1]
    count = group = groups[0] = 0
    for read in range(len(order)):
        # As bits: the hits whose taxa so far were all proposed, and whose last one has no child.
        followed = childless = 0
        for place in range(HITS_PER_READ):
            lane = order[read, place]
            followed |= (distances[read, lane] < FAR) << place
            label = np.uint32(labels[read, lane])
            prefetch(ancestors, labels[min(read + 1, len(order) - 1), place] * depth)
            for rank in range(depth):
                taxa[rank, place] = ancestors[label, rank]
        near = followed
        for rank in range(depth):
            names = load(taxa, rank * HITS_PER_READ, HITS_PER_READ)
            named = marks_above(names, -1)
            waiting, first, best = named & followed, count, 0.0
            followed &= ~named
            while waiting:
                place = first_mark(waiting)
                node, lane = taxa[rank, place], order[read, place]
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
                own = marks_above(names, node - 1) & ~marks_above(names, node) & near
                parent = first - 1
                while parent >= starts[read] and not owns[parent] & own:
                    parent -= 1
                if is_only_child:
                    childless &= ~owns[parent]
                reads[count], nodes[count], ranks[count] = read, node, rank
                parents[count] = parent if parent >= starts[read] else -1
                owns[count], rivals[count] = own, named & near & ~own
                leading[count], identical[count] = leads, leads and edits[read, lane] == 0
                waiting, followed, childless = waiting & ~own, followed | own, childless | own
                count += 1
            group += count > first
            groups[group] = count
        starts[read + 1] = count
    return group
