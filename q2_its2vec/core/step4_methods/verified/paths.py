"""From the probabilities of a read's proposed taxa to one path through the tree."""

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step4_methods.outcomes import OF_AN_EQUAL_SHARE
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.step4_methods.verified.proposals import Proposals

# A prior may settle a close call, but must not outweigh a clear match.
_LEAST_RELATIVE_WEIGHT = 0.02
# So that a path goes on to a leaf however unlikely that is.
_LEAST_GAIN = 1e-9
# Nor does one of them fall far below it, though the likelier one stays ahead.
_LEAST_OF_A_SHARE = 0.8
# Placeholders are earned by a probability to this power: half of them at 0.84, hardly any at 0.5.
_PLACEHOLDER_POWER = 4
# Keeps a sum of no weights from dividing by zero.
_TINY = 1e-300


@kernel
def share_probabilities(
    members: Membership, proposals: Proposals, probabilities: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Divide the probabilities among each read's taxa of one rank, of which at most one is right.

    `priors` weighs each proposal. Returns which proposals tie for the lead.
    """
    tied, priors = np.zeros(len(probabilities), np.bool_), priors.copy()
    for read in range(len(proposals.starts) - 1):
        first, end = proposals.starts[read], proposals.starts[read + 1]
        for stop in range(first + 1, end + 1):
            rank = members.ranks[proposals.nodes[first]]
            if stop == end or members.ranks[proposals.nodes[stop]] != rank:
                _share(proposals, probabilities, priors, tied, first, stop)
                first = stop
    return tied


@inlined
def _share(
    proposals: Proposals,
    probabilities: np.ndarray,
    priors: np.ndarray,
    tied: np.ndarray,
    first: int,
    stop: int,
) -> None:
    heaviest = lightest_leader = leaders_weight = 0.0
    leaders = identical = 0
    for place in range(first, stop):
        heaviest = max(heaviest, priors[place])
        if proposals.leading[place]:
            lightest_leader = min(lightest_leader, priors[place]) if leaders else priors[place]
            leaders, identical = leaders + 1, identical + proposals.identical[place]
            leaders_weight = max(leaders_weight, priors[place])
    # Among equally near taxa the weights count in full; against the others only so far.
    least = heaviest * _LEAST_RELATIVE_WEIGHT
    scale = max(leaders_weight, least) / max(leaders_weight, _TINY)
    total = weighted = identical_weight = identical_total = _TINY
    for place in range(first, stop):
        priors[place] = (
            priors[place] * scale if proposals.leading[place] else max(priors[place], least)
        )
        total, weighted = (
            total + probabilities[place],
            weighted + probabilities[place] * priors[place],
        )
        identical_weight += proposals.identical[place] * priors[place]
        identical_total += proposals.identical[place] * priors[place] * probabilities[place]
    total = min(total, 1.0)
    if identical > 1 and leaders_weight > lightest_leader:
        # What is left is a taxon that the reference lacks, which is no commoner than the rarest.
        total = weighted / (weighted + (1 - total) * lightest_leader * scale)
    for place in range(first, stop):
        probabilities[place] *= priors[place] * total / weighted
        tied[place] = leaders > 1 and proposals.leading[place]
        if identical > 1 and proposals.identical[place]:
            # Nothing in the read tells these taxa apart, however many references each has.
            share = priors[place] / identical_weight
            probabilities[place] = min(
                max(
                    probabilities[place],
                    _LEAST_OF_A_SHARE * share * identical_total * total / weighted,
                ),
                OF_AN_EQUAL_SHARE * share,
            )


@kernel
def best_paths(
    members: Membership,
    proposals: Proposals,
    probabilities: np.ndarray,
    tied: np.ndarray,
    result: Paths,
) -> None:
    """Fill in, for each read, the path with the most right names to be expected on it."""
    nodes = proposals.nodes
    parents, gains = np.full(len(nodes), -1), np.zeros(len(nodes))
    for read in range(len(result.nodes)):
        best, end = proposals.starts[read], proposals.starts[read + 1]
        if best == end:
            continue
        for place in range(best, end):
            ceiling, parent = np.float32(1), members.parents[nodes[place]]
            for above in range(proposals.starts[read], place):
                if nodes[above] == parent:
                    parents[place], ceiling, gains[place] = (
                        above,
                        probabilities[above],
                        gains[above],
                    )
            probability = probabilities[place] = min(probabilities[place], ceiling)
            # A nearly certain taxon also earns the placeholders above it, or a species hypothesis
            # of unknown phylum would lose to any path with more names.
            placeholders = members.ranks[nodes[place]] - members.ranks[parent] - 1
            earned = probability if proposals.identical[place] else probability**_PLACEHOLDER_POWER
            _list_candidate(
                result, read, members.ranks[nodes[place]], nodes[place], probabilities[place]
            )
            gains[place] += max(probability + placeholders * earned, _LEAST_GAIN)
            if gains[place] > gains[best]:
                best = place

        result.nodes[read] = nodes[best]
        while best >= 0:
            node = nodes[best]
            for rank in range(members.ranks[members.parents[node]] + 1, members.ranks[node] + 1):
                result.confidences[read, rank] = probabilities[best]
            result.tied[read] |= tied[best]
            best = parents[best]


@inlined
def _list_candidate(result: Paths, read: int, rank: int, node: int, probability: float) -> None:
    nodes, probabilities = result.candidates[read, rank], result.candidate_confidences[read, rank]
    for place in range(len(nodes)):
        if probability > probabilities[place]:
            nodes[place], node = node, nodes[place]
            probabilities[place], probability = probability, probabilities[place]
