"""The network's inputs: what a read's hits say for and against each proposed taxon."""

from collections.abc import Iterator

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step1_spacers.gaps import N
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step4_methods.verified.proposals import Proposals
from q2_its2vec.core.step4_methods.verified.separation import NONE, STEP, Separation
from q2_its2vec.core.step4_methods.verified.support import Neighbourhood, Support, weigh_hits
from q2_its2vec.core.taxonomy.tree import ROOT

# About one edit in a spacer, so that margins between near-identical hits stay moderate.
_ONE_EDIT = 0.005
# The votes of no hit and of no taxon, for a finite logarithm.
_NO_VOTES, _NO_TAXON = 0.01, 0.1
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
    "log_species_votes": "its wide votes, from one hit of each species",
    "log_rival_species_votes": "the same for rivals",
    "log_genus_votes": "the read's wide votes, from one hit of each genus",
    "log_unnamed_votes": "the wide votes of hits with no name at its rank",
    "log_hits": "how many hits it has",
    "share_behind": "the share of them that are no nearer than the nearest rival",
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
_PLACES = {name: place for place, name in enumerate(FEATURES)}

Columns = Iterator[tuple[str, np.ndarray]]


def feature_table(
    members: Membership,
    hits: Hits,
    proposals: Proposals,
    similarities: np.ndarray,
    separation: Separation,
) -> np.ndarray:
    """A row for each proposal, and a column for each of the `FEATURES`."""
    relatives, reads = separation.nearest_relatives(hits), proposals.reads
    around, own, rivals = weigh_hits(members, hits, proposals, relatives)
    windows, longest = hits.windows, hits.overlaps.max(axis=1, initial=1)
    known = windows - np.searchsorted(np.flatnonzero(hits.codes == N), windows)
    lengths = np.diff(known).sum(axis=(1, 2))
    # What lies beyond a hit's ends is flank, adapter or junk, and dilutes its k-mers.
    excess = lengths / (_MOST_LENGTH_RATIO * longest) * (around.covered > _WELL_COVERED)
    dilution = np.maximum(excess, 1, dtype=np.float32)

    table = np.empty((len(FEATURES), len(reads)), np.float32)
    for name, values in _of_the_read(hits, around, longest, dilution / lengths.clip(1)):
        table[_PLACES[name]] = values.astype(np.float32).take(reads)
    for columns in (
        _distances(own, rivals, around.nearest.take(reads), around.last.take(reads)),
        _votes(own, rivals, dilution.take(reads)),
        _company(own, rivals, around.wide_votes.take(reads)),
        _of_the_nearest_hit(hits, relatives, reads * hits.rows.shape[1] + own.lane.astype(int)),
        _cosines(proposals, similarities),
        _sizes(members, proposals, hits.left_out),
    ):
        for name, values in columns:
            table[_PLACES[name]] = values
    return table.T


def _of_the_read(
    hits: Hits, around: Neighbourhood, longest: np.ndarray, share_of_a_base: np.ndarray
) -> Columns:
    yield "last_hit_distance", np.sqrt(around.last)
    yield "has_both_spacers", (hits.spans[:, 0, 1] > 0) & (hits.spans[:, 1, 1] > 0)
    yield "log_overlap", np.log(longest)
    yield "coverage", longest * share_of_a_base
    yield "kmer_abundance", hits.kmer_abundance
    yield "log_genus_votes", np.log(_NO_TAXON + around.genus_votes)
    yield "genus_gap", around.gap
    yield "genus_unresolved", around.unresolved
    yield "genus_spread", around.spread
    yield "genus_strains", around.strains


def _distances(own: Support, rivals: Support, nearest: np.ndarray, last: np.ndarray) -> Columns:
    # A rival that is not among the hits is taken to lie just beyond them.
    rival, second_rival = np.minimum(rivals.nearest, last), np.minimum(rivals.second, last)
    yield "distance", np.sqrt(own.nearest)
    yield "second_distance", np.sqrt(own.second)
    yield "farthest_distance", np.sqrt(own.farthest)
    yield "rival_distance", np.sqrt(rival)
    yield "has_no_rival", rivals.nearest == FAR
    yield "margin", _signed_root(rival - own.nearest)
    yield "second_margin", _signed_root(second_rival - own.nearest)
    yield "relative_margin", (rival - own.nearest) / (rival + own.nearest + _ONE_EDIT)
    yield "lag", np.sqrt(np.maximum(own.nearest - nearest, 0))


def _votes(own: Support, rivals: Support, dilution: np.ndarray) -> Columns:
    yield "log_votes", np.log(_NO_VOTES + own.wide_votes)
    yield "log_rival_votes", np.log(_NO_VOTES + rivals.wide_votes)
    yield "wide_vote_share", own.wide_votes / (own.wide_votes + rivals.wide_votes)
    yield "narrow_vote_share", own.narrow_votes / (own.narrow_votes + rivals.narrow_votes)
    share, rival_share = (np.minimum(side.kmer_share * dilution, 1) for side in (own, rivals))
    yield "kmer_share", np.sqrt(share)
    yield "rival_kmer_share", np.sqrt(rival_share)
    yield "kmer_margin", (share - rival_share) / np.maximum(share + rival_share, 1e-9)


def _company(own: Support, rivals: Support, all_votes: np.ndarray) -> Columns:
    """Many species agree on a sound genus; a doubtful one lies among other genera."""
    yield "log_species_votes", np.log(_NO_TAXON + own.species_votes)
    yield "log_rival_species_votes", np.log(_NO_TAXON + rivals.species_votes)
    yield "log_unnamed_votes", np.log(_NO_TAXON + all_votes - own.wide_votes - rivals.wide_votes)
    yield "log_hits", np.log(own.hits)
    yield "share_behind", own.behind / own.hits


def _of_the_nearest_hit(hits: Hits, relatives: np.ndarray, places: np.ndarray) -> Columns:
    yield "log_edits", _log_count(hits.edits.take(places))
    yield "relative_overlap", hits.covered.take(places)
    gap, spread = relatives.reshape(-1, 2).take(places, axis=0).T.astype(np.float32, order="C")
    yield "gap", np.sqrt(gap * STEP)
    yield "has_spread", spread < NONE
    yield "spread", np.sqrt(spread * STEP) * (spread < NONE)


def _cosines(proposals: Proposals, similarities: np.ndarray) -> Columns:
    yield "has_centroid", ~np.isnan(similarities[0])
    for name, cosine in zip(("mean", "centroid"), similarities, strict=True):
        margin = np.empty_like(cosine)
        _margins(proposals.groups, cosine, margin)
        yield f"{name}_cosine", np.where(np.isnan(cosine), 0, cosine)
        yield f"{name}_cosine_margin", margin


def _sizes(members: Membership, proposals: Proposals, left_out: np.ndarray) -> Columns:
    """Less the references that are hidden from the search."""
    before, reads = members.classes_before, proposals.reads
    # The root comes first, once for each read.
    roots = len(left_out)
    nodes = np.concatenate([np.full(roots, ROOT), proposals.nodes])
    first, end = members.first_rows.take(nodes), members.end_rows.take(nodes)
    references, classes = end - first, before.take(end) - before.take(first)
    if left_out.any():
        low, high = np.vstack([left_out, left_out[reads]]).T.clip(first, end)
        references -= high - low
        starts_a_class = (low == 0) | (before[low] > before[low - 1])
        classes -= starts_a_class * (before[high] - before[low])
    parents = np.where(proposals.parents < 0, reads, roots + proposals.parents)
    for name, counts in ("references", references), ("classes", classes):
        logarithms = _log_count(counts)
        yield f"log_{name}", logarithms[roots:]
        yield f"log_parent_{name}", logarithms.take(parents)


def _log_count(counts: np.ndarray) -> np.ndarray:
    logarithms: np.ndarray = np.log(counts.astype(np.float32) + 1)
    return logarithms


def _signed_root(margins: np.ndarray) -> np.ndarray:
    roots: np.ndarray = np.copysign(np.sqrt(np.abs(margins)), margins)
    return roots


@in_place
def _margins(groups: np.ndarray, values: np.ndarray, margins: np.ndarray) -> None:
    """Each value over the best other of its group: half of it if alone, and 0 for NaN."""
    for group in range(len(groups) - 1):
        first, end = groups[group], groups[group + 1]
        best = second = -np.inf
        for place in range(first, end):
            best, second = max(best, values[place]), max(second, min(best, values[place]))
        for place in range(first, end):
            value = values[place]
            rival = value / 2 if end - first == 1 else second if value == best else best
            margins[place] = 0 if np.isnan(value) else value - rival
