"""What tells whether a name that the forests chose is right: its votes, and the read's hits."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step4_methods.forests.plan import holds
from q2_its2vec.core.step4_methods.forests.votes import Votes
from q2_its2vec.core.step4_methods.outcomes import OF_AN_EQUAL_SHARE
from q2_its2vec.core.taxonomy.tree import ROOT

# Distances count by their logarithms down to about one edit in a whole sequence.
_LEAST_DISTANCE = 0.002
_LEAST_SHARE = 0.001
# Hits that are this much farther than an exact match count a sixteenth as much.
_NEAR = 0.03


class Features(NamedTuple):
    """One value of each per name. A rival is a reference that is named otherwise."""

    is_chosen: np.ndarray
    log_odds_of_weighted_votes: np.ndarray
    share_of_votes: np.ndarray
    kmer_share: np.ndarray
    kmer_share_ratio: np.ndarray
    distance: np.ndarray
    log_distance: np.ndarray
    log_distance_of_rival: np.ndarray
    log_distance_of_nearest: np.ndarray
    distance_of_farthest: np.ndarray
    margin: np.ndarray
    log_nearness_of_hits: np.ndarray
    log_nearness_of_rivals: np.ndarray
    share_of_hits: np.ndarray
    share_of_rivals: np.ndarray
    log_bases: np.ndarray
    log_references: np.ndarray
    log_classes: np.ndarray
    log_classes_of_parent: np.ndarray


class Evidence(NamedTuple):
    """A row per chosen taxon or sibling of one, read by read and downwards.

    Attributes
    ----------
    reads, taxa, features
        The read, the taxon and its `Features`.
    tied
        Whether a rival is exactly as near as the taxon's nearest reference.
    ceilings
        The highest confidence allowed, which is below 1 where rivals too match the read exactly.
    """

    reads: np.ndarray
    taxa: np.ndarray
    features: np.ndarray
    tied: np.ndarray
    ceilings: np.ndarray


def gather_evidence(
    reference: Reference, hits: Hits, choices: np.ndarray, votes: Votes, priors: np.ndarray | None
) -> Evidence:
    """The evidence for each taxon among the choices of `Votes.descend`."""
    taxonomy = reference.taxonomy
    (reads, _, places), taxa = np.nonzero(choices), choices[choices != ROOT]
    starts = np.searchsorted(votes.reads, np.arange(len(choices) + 1))
    weighted, against, counts, kmer_share, of_rival = _sum_votes(
        votes, starts, reads, taxa, taxonomy.ends
    ).T

    found, distances = reference.nodes[hits.rows[reads]], hits.distances[reads]
    within_reach = (hits.rows[reads] >= 0) & (distances < FAR)
    own = within_reach & holds(taxonomy, taxa[:, None], found)
    rivals = within_reach & ~own & ~holds(taxonomy, found, taxa[:, None])
    distance, rival = (distances.min(axis=1, where=each, initial=FAR) for each in (own, rivals))
    nearest = distances.min(axis=1)
    nearness = ((nearest[:, None] + _NEAR) / (distances + _NEAR)) ** 4
    classes = np.unique(reference.nodes)
    features = Features(
        is_chosen=places == 0,
        log_odds_of_weighted_votes=np.log((weighted + _LEAST_SHARE) / (against + _LEAST_SHARE)),
        share_of_votes=np.sqrt(counts),
        kmer_share=kmer_share,
        kmer_share_ratio=kmer_share / (kmer_share + of_rival),
        distance=distance,
        log_distance=np.log(distance + _LEAST_DISTANCE),
        log_distance_of_rival=np.log(rival + _LEAST_DISTANCE),
        log_distance_of_nearest=np.log(nearest + _LEAST_DISTANCE),
        distance_of_farthest=distances.max(axis=1),
        margin=np.tanh((rival - distance) / (distance + rival + _LEAST_DISTANCE) * 4),
        log_nearness_of_hits=np.log((nearness * own).sum(axis=1) + _LEAST_SHARE),
        log_nearness_of_rivals=np.log((nearness * rivals).sum(axis=1) + _LEAST_SHARE),
        share_of_hits=own.mean(axis=1),
        share_of_rivals=rivals.mean(axis=1),
        log_bases=np.log1p(np.diff(hits.windows).sum(axis=(1, 2)))[reads],
        log_references=np.log(_count_within(reference.nodes, taxa, taxonomy.ends)),
        log_classes=np.log(_count_within(classes, taxa, taxonomy.ends)),
        log_classes_of_parent=np.log(_count_within(classes, taxonomy.parents[taxa], taxonomy.ends)),
    )
    tied = (distance == rival) & (distance < FAR)
    twins = np.flatnonzero(tied & (distance == 0))
    ceilings = np.ones(len(taxa))
    ceilings[twins] = _equal_shares(
        reference, taxa[twins], found[twins], (rivals & (distances == 0))[twins], priors
    )
    return Evidence(reads, taxa, np.column_stack(features).astype(np.float32), tied, ceilings)


def _count_within(nodes: np.ndarray, taxa: np.ndarray, ends: np.ndarray) -> np.ndarray:
    counts: np.ndarray = np.searchsorted(nodes, ends[taxa]) - np.searchsorted(nodes, taxa)
    return counts


def _equal_shares(
    reference: Reference,
    taxa: np.ndarray,
    found: np.ndarray,
    identical: np.ndarray,
    priors: np.ndarray | None,
) -> np.ndarray:
    """Each taxon's share beside the rivals that nothing in the read tells from it."""
    taxonomy = reference.taxonomy
    priors = np.ones(len(taxonomy)) if priors is None else priors
    others = taxonomy.ancestors[found, taxonomy.ranks[taxa, None]]
    others = np.sort(np.where(identical, np.where(others < 0, found, others), -1), axis=1)
    distinct = np.diff(others, axis=1, prepend=-1) > 0
    shares: np.ndarray = priors[taxa] / (priors[taxa] + (priors[others] * distinct).sum(axis=1))
    return OF_AN_EQUAL_SHARE * shares


@kernel
def _sum_votes(
    votes: Votes, starts: np.ndarray, reads: np.ndarray, taxa: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Per taxon: its and its rivals' weighted votes, its plain ones, and both best k-mer shares."""
    sums = np.zeros((len(taxa), 5))
    for row, taxon in enumerate(taxa):
        for place in range(starts[reads[row]], starts[reads[row] + 1]):
            node = votes.nodes[place]
            if taxon <= node < ends[taxon]:
                sums[row, 0] += votes.shares[place]
                sums[row, 2] += votes.counts[place]
                sums[row, 3] = max(sums[row, 3], votes.kmer_shares[place])
            elif not node < taxon < ends[node]:
                sums[row, 1] += votes.shares[place]
                sums[row, 4] = max(sums[row, 4], votes.kmer_shares[place])
    return sums
