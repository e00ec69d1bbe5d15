"""The network's inputs: what a read's hits say for and against each proposed taxon."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step1_spacers.gaps import count_ns
from q2_its2vec.core.step2_search.hits import FAR, Hits, has_two_spacers
from q2_its2vec.core.step2_search.index import HITS_PER_READ
from q2_its2vec.core.step4_methods.verified.proposals import Proposals
from q2_its2vec.core.step4_methods.verified.separation import (
    NONE,
    OTHER_SPECIES,
    SAME_SPECIES,
    STEP,
    Separation,
    nearest_relative,
)

# A hit's wide vote halves at this lag behind the nearest: about two edits in a spacer, and more
# for a distant read, whose distances are noisier. Its narrow vote fades three times as fast.
_HALF_VOTE_LAG, _HALF_VOTE_LAG_PER_DISTANCE, _NARROWING = 0.01, 0.15, 3
# About one edit in a spacer, so that margins between near-identical hits stay moderate.
_ONE_EDIT = 0.005
# The votes of no hit, for a finite logarithm.
_NO_VOTES = 0.01
# One edit in a short spacer.
_UNRESOLVED = 0.007
# A read may be this much longer than a well covered hit and still be all spacer.
_WELL_COVERED, _MOST_LENGTH_RATIO = 0.9, 1.25


# One proposed taxon's row. Its rivals are the hits with another name at its rank. Distances and
# their margins are given as square roots, which spread out the small ones that matter.
FEATURES = {
    "distance": "of the taxon's nearest hit",
    "second_distance": "of its second nearest",
    "farthest_distance": "of its farthest",
    "rival_distance": "of the nearest rival",
    "has_no_rival": "whether no hit is a rival",
    "margin": "the rival's distance less its own",
    "second_margin": "the same for the second rival",
    "relative_margin": "the margin over the sum of the two distances",
    "lag": "its distance less that of the read's nearest hit",
    "log_edits": "to its nearest hit",
    "log_votes": "its hits' wide votes",
    "log_rival_votes": "its rivals' wide votes",
    "wide_vote_share": "its share of both",
    "narrow_vote_share": "the same for narrow votes",
    "kmer_share": "the greatest share of the read's rare k-mers that one of its hits has",
    "rival_kmer_share": "the same for rivals",
    "kmer_margin": "the difference of the two over their sum",
    "has_centroid": "whether the read's vector was compared with the taxon's",
    "mean_cosine": "of the read's vector with its members'",
    "centroid_cosine": "of the read's vector with their mean",
    "mean_cosine_margin": "over the best other proposal of its rank",
    "centroid_cosine_margin": "the same for the centroid",
    "last_hit_distance": "of the read's farthest hit",
    "relative_overlap": "the share that its nearest hit covers of what it could",
    "has_both_spacers": "whether the read has ITS1 and ITS2",
    "log_overlap": "the longest overlap",
    "coverage": "the same over the read's spacer bases",
    "kmer_abundance": "how common the read's k-mers are in the reference",
    "log_references": "how many references it has",
    "log_classes": "how many classes it has",
    "log_parent_classes": "how many its parent has",
    "log_parent_references": "how many references its parent has",
    "gap": "from its nearest hit to the nearest other species, in the read's spacers",
    "has_spread": "whether that hit has another of its species",
    "spread": "the distance to the nearest such",
    "genus_gap": "the mean gap of the hits in the genus of the read's nearest",
    "genus_unresolved": "the share of those with another species within an edit",
    "genus_spread": "their mean spread",
    "genus_strains": "the share of them that have a spread",
}
_ROW = np.dtype([(name, np.float32) for name in FEATURES])


class _Support(NamedTuple):
    """The hits that bear a name, or those that bear another one at its rank."""

    best: int
    nearest: float
    second: float
    farthest: float
    kmer_share: float
    wide_votes: float
    narrow_votes: float


def feature_table(
    members: Membership,
    hits: Hits,
    proposals: Proposals,
    similarities: np.ndarray,
    separation: Separation,
) -> np.ndarray:
    """A row for each proposal, and a column for each of the `FEATURES`."""
    return (
        _records(members, hits, proposals, similarities, separation)
        .view(np.float32)
        .reshape(-1, len(FEATURES))
    )


@kernel
def _records(
    members: Membership,
    hits: Hits,
    proposals: Proposals,
    similarities: np.ndarray,
    separation: Separation,
) -> np.ndarray:
    table = np.zeros(len(proposals.nodes), _ROW)
    votes, taxa = (
        np.empty((HITS_PER_READ, 2)),
        np.empty((members.ancestors.shape[1], HITS_PER_READ), np.int32),
    )
    gaps, spreads = np.empty(HITS_PER_READ, np.int64), np.empty(HITS_PER_READ, np.int64)
    rows, labels, spacers = hits.rows, hits.labels, hits.spacers
    ancestors, shares = members.ancestors, hits.kmer_shares
    for read, distances in enumerate(hits.distances):
        left_out = hits.left_out[read, 0], hits.left_out[read, 1]
        nearest, first, last, longest, length = FAR, 0, 0.0, 1, 0
        for place, distance in enumerate(distances):
            for rank in range(len(taxa)):
                taxa[rank, place] = ancestors[labels[read, place], rank]
            gaps[place], spreads[place] = _gap_and_spread(
                separation, rows[read, place], spacers[read, place], left_out
            )
            # A hit whose label was contradicted must not make all others lag.
            if distance < nearest and labels[read, place] == members.nodes[rows[read, place]]:
                nearest, first = distance, place
            last = max(last, distance)
            longest = max(longest, hits.overlaps[read, place])
        for place, distance in enumerate(distances):
            lag = max(distance - nearest, 0) / (
                _HALF_VOTE_LAG + _HALF_VOTE_LAG_PER_DISTANCE * nearest
            )
            votes[place, 0] = 1 / (1 + lag * lag)
            votes[place, 1] = votes[place, 0] / (1 + _NARROWING * lag) ** 2
        for start, end in hits.spans[read] + hits.offsets[read]:
            length += end - start - count_ns(hits.codes, start, end)
        dilution = 1.0
        if hits.covered[read, first] > _WELL_COVERED:
            # What lies beyond a hit's ends is flank, adapter or junk, and dilutes its k-mers.
            dilution = max(length / (_MOST_LENGTH_RATIO * longest), 1)
        genus = _genus_separation(
            taxa[members.genus, first],
            taxa[members.genus],
            taxa[members.species],
            distances,
            gaps,
            spreads,
        )

        for proposal in range(proposals.starts[read], proposals.starts[read + 1]):
            node = proposals.nodes[proposal]
            rank = members.ranks[node]
            own = rivals = _Support(0, FAR, FAR, 0.0, 0.0, 0.0, 0.0)
            for place, distance in enumerate(distances):
                taxon = taxa[rank, place]
                if distance < FAR and taxon >= 0:
                    hit = (
                        min(shares[read, place] * dilution, 1),
                        votes[place, 0],
                        votes[place, 1],
                    )
                    if taxon == node:
                        own = _joined(own, place, distance, hit)
                    else:
                        rivals = _joined(rivals, place, distance, hit)
            # A rival that is not among the hits is taken to lie just beyond them.
            rival, second_rival = min(rivals.nearest, last), min(rivals.second, last)
            references, own_classes = _size(members, node, left_out)
            parent_references, parent_classes = _size(members, members.parents[node], left_out)
            mean, mean_margin = _cosine(members, proposals, similarities, read, proposal, 0)
            cosine, cosine_margin = _cosine(members, proposals, similarities, read, proposal, 1)
            row = table[proposal]
            row.distance = np.sqrt(own.nearest)
            row.second_distance = np.sqrt(own.second)
            row.farthest_distance = np.sqrt(own.farthest)
            row.rival_distance = np.sqrt(rival)
            row.has_no_rival = 1.0 * (rivals.nearest == FAR)
            row.margin = _signed_root(rival - own.nearest)
            row.second_margin = _signed_root(second_rival - own.nearest)
            row.relative_margin = (rival - own.nearest) / (rival + own.nearest + _ONE_EDIT)
            row.lag = np.sqrt(max(own.nearest - nearest, 0))
            row.log_edits = np.log(1.0 + hits.edits[read, own.best])
            row.log_votes = np.log(_NO_VOTES + own.wide_votes)
            row.log_rival_votes = np.log(_NO_VOTES + rivals.wide_votes)
            row.wide_vote_share = own.wide_votes / (own.wide_votes + rivals.wide_votes)
            row.narrow_vote_share = own.narrow_votes / (own.narrow_votes + rivals.narrow_votes)
            row.kmer_share = np.sqrt(own.kmer_share)
            row.rival_kmer_share = np.sqrt(rivals.kmer_share)
            row.kmer_margin = _contrast(own.kmer_share, rivals.kmer_share)
            row.has_centroid = 1.0 - np.isnan(similarities[proposal, 0])
            row.mean_cosine = mean
            row.centroid_cosine = cosine
            row.mean_cosine_margin = mean_margin
            row.centroid_cosine_margin = cosine_margin
            row.last_hit_distance = np.sqrt(last)
            row.relative_overlap = hits.covered[read, own.best]
            row.has_both_spacers = 1.0 * has_two_spacers(hits, read)
            row.log_overlap = np.log(1.0 * longest)
            row.coverage = longest * dilution / max(length, 1)
            row.kmer_abundance = 1.0 * hits.kmer_abundance[read]
            row.log_references = np.log(1.0 + references)
            row.log_classes = np.log(1.0 + own_classes)
            row.log_parent_classes = np.log(1.0 + parent_classes)
            row.log_parent_references = np.log(1.0 + parent_references)
            gap, spread = gaps[own.best], spreads[own.best]
            row.gap, row.has_spread = np.sqrt(gap * STEP), 1.0 * (spread < NONE)
            row.spread = np.sqrt(spread * STEP) * (spread < NONE)
            row.genus_gap, row.genus_unresolved, row.genus_spread, row.genus_strains = genus
    return table


@inlined
def _gap_and_spread(
    separation: Separation, row: int, spacers: int, left_out: tuple[int, int]
) -> tuple[int, int]:
    gap = nearest_relative(separation, row, spacers, OTHER_SPECIES, left_out)
    return gap, nearest_relative(separation, row, spacers, SAME_SPECIES, left_out)


@inlined
def _genus_separation(
    genus: int,
    genera: np.ndarray,
    species: np.ndarray,
    distances: np.ndarray,
    gaps: np.ndarray,
    spreads: np.ndarray,
) -> tuple[float, float, float, float]:
    """The four features of the nearest hit's genus, from its hits that have a species."""
    count = gap = unresolved = spread = strains = 0.0
    for place, distance in enumerate(distances):
        if species[place] >= 0 and genera[place] == genus and distance < FAR:
            count, gap, unresolved = (
                count + 1,
                gap + np.sqrt(gaps[place] * STEP),
                unresolved + (gaps[place] * STEP <= _UNRESOLVED),
            )
            if spreads[place] < NONE:
                spread, strains = spread + np.sqrt(spreads[place] * STEP), strains + 1
    count = max(count, 1)
    return gap / count, unresolved / count, spread / max(strains, 1), strains / count


@inlined
def _joined(support: _Support, place: int, distance: float, hit: tuple[float, ...]) -> _Support:
    kmer_share, wide_vote, narrow_vote = hit
    return _Support(
        place if distance < support.nearest else support.best,
        min(support.nearest, distance),
        min(support.second, max(support.nearest, distance)),
        max(support.farthest, distance),
        max(support.kmer_share, kmer_share),
        support.wide_votes + wide_vote,
        support.narrow_votes + narrow_vote,
    )


@inlined
def _cosine(
    members: Membership,
    proposals: Proposals,
    similarities: np.ndarray,
    read: int,
    proposal: int,
    column: int,
) -> tuple[float, float]:
    """A proposal's similarity, and its margin over the best other of its rank: half, if alone."""
    own, rank = similarities[proposal, column], members.ranks[proposals.nodes[proposal]]
    if np.isnan(own):
        return 0.0, 0.0
    rival = -np.inf
    for other in range(proposals.starts[read], proposals.starts[read + 1]):
        if other != proposal and members.ranks[proposals.nodes[other]] == rank:
            rival = max(rival, similarities[other, column])
    return own, own - rival if rival > -np.inf else own / 2


@inlined
def _size(members: Membership, node: int, left_out: tuple[int, int]) -> tuple[int, int]:
    """A taxon's references and classes, less those hidden from the search."""
    first, end = members.first_rows[node], members.end_rows[node]
    low, high = max(first, left_out[0]), min(end, left_out[1])
    references, classes = end - first, members.classes_before[end] - members.classes_before[first]
    if high > low:
        references -= high - low
        whole = low == 0 or members.nodes[low - 1] != members.nodes[low]
        classes -= whole * (members.classes_before[high] - members.classes_before[low])
    return references, classes


@inlined
def _signed_root(margin: float) -> float:
    return np.copysign(np.sqrt(abs(margin)), margin)


@inlined
def _contrast(own: float, rival: float) -> float:
    return (own - rival) / (own + rival) if own + rival else 0.0
