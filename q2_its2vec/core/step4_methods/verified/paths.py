"""From the probabilities of a read's proposed taxa to one path through the tree."""

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.step4_methods.outcomes import OF_AN_EQUAL_SHARE
from q2_its2vec.core.step4_methods.protocol import CANDIDATES, Paths
from q2_its2vec.core.step4_methods.verified.proposals import Proposals

# A prior may settle a close call, but must not outweigh a clear match.
_LEAST_RELATIVE_WEIGHT = 0.02
# So that a path goes on to a leaf however unlikely that is.
_LEAST_GAIN = 1e-9
# No identical reference falls far below an equal share, though the likelier one stays ahead.
_LEAST_OF_A_SHARE = 0.8
# Placeholders are earned by a probability to this power: half of them at 0.84, hardly any at 0.5.
_PLACEHOLDER_POWER = 4
# A right genus counts as so many names. At 1, a likelier genus would often lose for standing under
# a doubtful or unnamed family.
_WORTH_OF_A_GENUS = 3
# Keeps a sum of no weights from dividing by zero.
_TINY = 1e-300


def share_probabilities(
    proposals: Proposals, probabilities: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Divide the probabilities among each read's taxa of one rank, of which at most one is right.

    `priors` weighs each proposal. Returns which proposals tie for the lead.
    """
    tied = np.zeros(len(probabilities), np.bool_)
    _share(
        proposals.groups,
        proposals.leading,
        proposals.identical,
        probabilities,
        priors.astype(float),
        tied,
    )
    return tied


@in_place
def _share(
    groups: np.ndarray,
    leading: np.ndarray,
    identical: np.ndarray,
    probabilities: np.ndarray,
    priors: np.ndarray,
    tied: np.ndarray,
) -> None:
    for group in range(len(groups) - 1):
        places = range(groups[group], groups[group + 1])
        if groups[group + 1] - groups[group] == 1:
            continue
        heaviest = lightest_leader = leaders_weight = 0.0
        leaders = twins = 0
        for place in places:
            heaviest = max(heaviest, priors[place])
            if leading[place]:
                lightest_leader = min(lightest_leader, priors[place]) if leaders else priors[place]
                leaders, twins = leaders + 1, twins + identical[place]
                leaders_weight = max(leaders_weight, priors[place])
        # Among equally near taxa the weights count in full; against the others only so far.
        least = heaviest * _LEAST_RELATIVE_WEIGHT
        scale = max(leaders_weight, least) / max(leaders_weight, _TINY)
        total = weighted = twins_weight = twins_total = _TINY
        for place in places:
            prior = priors[place] * scale if leading[place] else max(priors[place], least)
            priors[place] = prior
            total += probabilities[place]
            weighted += probabilities[place] * prior
            twins_weight += identical[place] * prior
            twins_total += identical[place] * prior * probabilities[place]
        total = min(total, 1.0)
        if twins > 1 and leaders_weight > lightest_leader:
            # What is left is a taxon that the reference lacks, no commoner than the rarest.
            total = weighted / (weighted + (1 - total) * lightest_leader * scale)
        for place in places:
            probability = probabilities[place] * priors[place] * total / weighted
            tied[place] = leaders > 1 and leading[place]
            if twins > 1 and identical[place]:
                # Nothing in the read tells these taxa apart, however many references each has.
                share = priors[place] / twins_weight
                floor = _LEAST_OF_A_SHARE * share * twins_total * total / weighted
                probability = min(max(probability, floor), OF_AN_EQUAL_SHARE * share)
            probabilities[place] = probability


def best_paths(
    proposals: Proposals,
    probabilities: np.ndarray,
    tied: np.ndarray,
    genus: int,
    result: Paths,
) -> None:
    """Fill in, for each read, the path with the most right names to be expected on it."""
    tree = proposals.starts, proposals.nodes, proposals.ranks, proposals.parents
    gains = np.empty(len(tied))
    _follow(*tree, genus, proposals.identical, probabilities, tied, gains, *result[:3])
    _list_candidates(proposals.reads, proposals.ranks, proposals.nodes, probabilities, *result[3:5])


@in_place
def _follow(
    starts: np.ndarray,
    nodes: np.ndarray,
    ranks: np.ndarray,
    parents: np.ndarray,
    genus: int,
    identical: np.ndarray,
    probabilities: np.ndarray,
    tied: np.ndarray,
    gains: np.ndarray,
    deepest: np.ndarray,
    confidences: np.ndarray,
    has_tie: np.ndarray,
) -> None:
    for read in range(len(deepest)):
        best = -1
        for place in range(starts[read], starts[read + 1]):
            parent, ceiling, gain, placeholders = parents[place], 1.0, 0.0, ranks[place]
            if parent >= 0:
                ceiling, gain = probabilities[parent], gains[parent]
                placeholders -= ranks[parent] + 1
            probability = probabilities[place] = min(probabilities[place], ceiling)
            # A nearly certain taxon also earns the placeholders above it, or a species hypothesis
            # of unknown phylum would lose to any path with more names.
            earned = probability if identical[place] else probability**_PLACEHOLDER_POWER
            names = probability + placeholders * earned
            if ranks[place] - placeholders <= genus <= ranks[place]:
                of_genus = probability if ranks[place] == genus else earned
                names += (_WORTH_OF_A_GENUS - 1) * of_genus
            gains[place] = gain + max(names, _LEAST_GAIN)
            if best < 0 or gains[place] > gains[best]:
                best = place
        if best >= 0:
            deepest[read] = nodes[best]
        while best >= 0:
            parent = parents[best]
            for rank in range(ranks[parent] + 1 if parent >= 0 else 0, ranks[best] + 1):
                confidences[read, rank] = probabilities[best]
            has_tie[read] |= tied[best]
            best = parent


@in_place
def _list_candidates(
    reads: np.ndarray,
    ranks: np.ndarray,
    nodes: np.ndarray,
    probabilities: np.ndarray,
    candidates: np.ndarray,
    confidences: np.ndarray,
) -> None:
    for row in range(len(reads)):
        read, rank, node, probability = reads[row], ranks[row], nodes[row], probabilities[row]
        for place in range(CANDIDATES):
            if probability > confidences[read, rank, place]:
                candidates[read, rank, place], node = node, candidates[read, rank, place]
                confidences[read, rank, place], probability = (
                    probability,
                    confidences[read, rank, place],
                )
