"""A read's hits, summed up: as a whole, and for and against each proposed taxon."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.lanes import first_mark, load, marks_above, prefetch
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ
from q2_its2vec.core.step4_methods.verified.proposals import Proposals
from q2_its2vec.core.step4_methods.verified.separation import (
    NONE,
    OTHER_SPECIES,
    SAME_SPECIES,
    STEP,
)

# A hit's wide vote halves at this lag behind the nearest: about two edits in a spacer, and more
# for a distant read, whose distances are noisier. Its narrow vote fades three times as fast.
_HALF_VOTE_LAG, _HALF_VOTE_LAG_PER_DISTANCE, _NARROWING = 0.01, 0.15, 3
# The last two kinds are the wide votes of only the nearest hit of each species, and of each genus.
_WIDE, _NARROW, _OF_SPECIES, _OF_GENERA = range(4)
# One edit in a short spacer, in steps.
_UNRESOLVED = 7
# The square root of each distance, as a whole number of these units.
_UNIT = 2**-20
_ROOTS = np.rint(np.sqrt(np.arange(NONE + 1) * STEP) / _UNIT).astype(np.int32)


class Neighbourhood(NamedTuple):
    """By read: its nearest hit's distance and coverage, and its farthest hit's distance.

    The next four tell of the hits in the nearest one's genus that have a species: their mean gap,
    the share that is unresolved, their mean spread, and the share that has one. Last are the wide
    votes of all hits, and of one hit of each genus.
    """

    nearest: np.ndarray
    covered: np.ndarray
    last: np.ndarray
    gap: np.ndarray
    unresolved: np.ndarray
    spread: np.ndarray
    strains: np.ndarray
    wide_votes: np.ndarray
    genus_votes: np.ndarray


class Support(NamedTuple):
    """By proposal: the hits that bear its name, or those that bear another one at its rank.

    Of the `hits` that bear the name, so many are `behind`: no nearer than the nearest rival.
    """

    lane: np.ndarray
    nearest: np.ndarray
    second: np.ndarray
    farthest: np.ndarray
    kmer_share: np.ndarray
    wide_votes: np.ndarray
    narrow_votes: np.ndarray
    species_votes: np.ndarray
    hits: np.ndarray
    behind: np.ndarray


def weigh_hits(
    members: Membership, hits: Hits, proposals: Proposals, relatives: np.ndarray
) -> tuple[Neighbourhood, Support, Support]:
    """Each read's neighbourhood, and each proposal's own hits and rivals."""
    around = np.empty((len(Neighbourhood._fields), len(hits.rows)), np.float32)
    # A hit whose label was contradicted must not make all others lag.
    trusted = np.where(
        hits.labels == members.nodes.take(hits.rows), hits.distances, np.float32(FAR)
    )
    lanes = trusted.argmin(axis=1)
    around[0], around[1] = (each[np.arange(len(lanes)), lanes] for each in (trusted, hits.covered))
    ranks = members.genus, members.species
    _describe_genus(
        members.ancestors, *ranks, hits.labels, hits.distances, relatives, lanes, around
    )

    votes = _votes(members, hits, proposals.order, around[0, :, None])
    around[-2], around[-1] = votes[_WIDE].sum(axis=1), votes[_OF_GENERA].sum(axis=1)
    evidence = proposals.order, hits.distances, hits.kmer_shares, votes
    own, rivals = np.zeros((2, len(Support._fields), len(proposals.nodes)), np.float32)
    _sum_up(proposals.reads, proposals.rivals, Support(*own).nearest, *evidence, rivals)
    _sum_up(proposals.reads, proposals.own, Support(*rivals).nearest, *evidence, own)
    return Neighbourhood(*around), Support(*own), Support(*rivals)


def _votes(members: Membership, hits: Hits, order: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """By kind of vote, read and hit."""
    lags = np.maximum(hits.distances - nearest, 0)
    lags /= _HALF_VOTE_LAG + _HALF_VOTE_LAG_PER_DISTANCE * nearest
    votes, taxa = np.zeros((4, *lags.shape), np.float32), np.empty(HITS_PER_READ, np.int32)
    wide = np.divide(hits.distances < FAR, 1 + lags * lags, out=votes[_WIDE])
    np.divide(wide, np.square(1 + _NARROWING * lags), out=votes[_NARROW])
    for kind, rank in (_OF_SPECIES, members.species), (_OF_GENERA, members.genus):
        _one_hit_of_a_taxon(members.ancestors, rank, hits.labels, order, taxa, wide, votes[kind])
    return votes


@in_place
def _describe_genus(
    ancestors: np.ndarray,
    genus_rank: int,
    species_rank: int,
    labels: np.ndarray,
    distances: np.ndarray,
    relatives: np.ndarray,
    nearest: np.ndarray,
    around: np.ndarray,
) -> None:
    for read in range(len(labels)):
        genus = ancestors[labels[read, nearest[read]], genus_rank]
        last = np.float32(0)
        count = gaps = unresolved = spreads = strains = 0
        for lane in range(HITS_PER_READ):
            label, distance = np.uint32(labels[read, lane]), distances[read, lane]
            prefetch(ancestors, labels[min(read + 1, len(labels) - 1), lane] * ancestors.shape[1])
            gap, spread = relatives[read, lane, OTHER_SPECIES], relatives[read, lane, SAME_SPECIES]
            counts = (ancestors[label, genus_rank] == genus) & (ancestors[label, species_rank] >= 0)
            counts &= distance < FAR
            has_spread = counts & (spread < NONE)
            last, count, strains = max(last, distance), count + counts, strains + has_spread
            gaps, spreads = gaps + counts * _ROOTS[gap], spreads + has_spread * _ROOTS[spread]
            unresolved += counts & (gap <= _UNRESOLVED)
        count = max(count, 1)
        around[2, read], around[3, read], around[4, read] = (
            last,
            _UNIT * gaps / count,
            unresolved / count,
        )
        around[5, read], around[6, read] = _UNIT * spreads / max(strains, 1), strains / count


@in_place
def _one_hit_of_a_taxon(
    ancestors: np.ndarray,
    rank: int,
    labels: np.ndarray,
    order: np.ndarray,
    taxa: np.ndarray,
    votes: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Copy the vote of each taxon's nearest hit to `kept`. `taxa` is room for a read's hits."""
    for read in range(len(order)):
        for place in range(HITS_PER_READ):
            taxa[place] = ancestors[np.uint32(labels[read, order[read, place]]), rank]
        names = load(taxa, 0, HITS_PER_READ)
        waiting = marks_above(names, -1)
        while waiting:
            place = first_mark(waiting)
            kept[read, order[read, place]] = votes[read, order[read, place]]
            waiting &= ~marks_above(names, taxa[place] - 1) | marks_above(names, taxa[place])


@in_place
def _sum_up(
    reads: np.ndarray,
    chosen: np.ndarray,
    bounds: np.ndarray,
    order: np.ndarray,
    distances: np.ndarray,
    kmer_shares: np.ndarray,
    votes: np.ndarray,
    support: np.ndarray,
) -> None:
    """Fill in a `Support` from the hits that each proposal's bits choose."""
    zero, far = np.float32(0), np.float32(FAR)
    best = nearest = second = farthest = share = wide = narrow = species = zero
    count = behind = 0
    for row in range(len(reads)):
        read, left, bound = np.uint64(reads[row]), chosen[row], bounds[row]
        # Down a lineage, one taxon after another often has the same hits.
        if row == 0 or (reads[row], left, bound) != (
            reads[row - 1],
            chosen[row - 1],
            bounds[row - 1],
        ):
            nearest = second = far
            farthest = share = wide = narrow = species = zero
            count = behind = 0
            if left:
                lane = order[read, first_mark(left)]
                best, nearest = np.float32(lane), distances[read, lane]
            if left & left - 1:
                second = distances[read, order[read, first_mark(left & left - 1)]]
            while left:
                lane = order[read, first_mark(left)]
                farthest, share = distances[read, lane], max(share, kmer_shares[read, lane])
                wide, narrow = wide + votes[_WIDE, read, lane], narrow + votes[_NARROW, read, lane]
                species += votes[_OF_SPECIES, read, lane]
                count, behind = count + 1, behind + (farthest >= bound)
                left &= left - 1
        support[0, row], support[1, row], support[2, row] = best, nearest, second
        support[3, row], support[4, row] = farthest, share
        support[5, row], support[6, row], support[7, row] = wide, narrow, species
        support[8, row], support[9, row] = count, behind
