"""From the probabilities of a read's proposed taxa to one path through the tree."""

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.step3_screen.gate import RELATED
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals
from q2_its2vec.core.step5_naming.assessment import Assessment, Reason

# A prior may settle a close call, but must not outweigh a clear match.
_LEAST_RELATIVE_WEIGHT = 0.02
# So that a path goes on to a leaf however unlikely that is.
_LEAST_GAIN = 1e-9
_NOT_ITS, _TIE = Reason.NOT_ITS.value, Reason.TIE.value


@kernel
def share_probabilities(
    census: Census, proposals: Proposals, probabilities: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Divide the probabilities among each read's taxa of one rank, of which at most one is right.

    `priors` weighs each proposal. Returns which proposals tie for the lead.
    """
    tied = np.zeros(len(probabilities), np.bool_)
    for read in range(len(proposals.starts) - 1):
        first, end = proposals.starts[read], proposals.starts[read + 1]
        for stop in range(first + 1, end + 1):
            rank = census.ranks[proposals.nodes[first]]
            if stop == end or census.ranks[proposals.nodes[stop]] != rank:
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
    least = 0.0
    for place in range(first, stop):
        least = max(least, priors[place] * _LEAST_RELATIVE_WEIGHT)
    total = weighted = twins_weight = 1e-300
    leaders = twins = 0
    for place in range(first, stop):
        weight = max(priors[place], least)
        total, weighted = total + probabilities[place], weighted + probabilities[place] * weight
        leaders, twins = leaders + proposals.leading[place], twins + proposals.identical[place]
        twins_weight += proposals.identical[place] * weight
    for place in range(first, stop):
        weight = max(priors[place], least)
        probabilities[place] *= weight * min(total, 1.0) / weighted
        tied[place] = leaders > 1 and proposals.leading[place]
        if twins > 1 and proposals.identical[place]:
            # Nothing in the read tells these taxa apart, however many references each has.
            probabilities[place] = min(probabilities[place], 0.99 * weight / twins_weight)


@kernel
def choose_paths(
    census: Census,
    proposals: Proposals,
    probabilities: np.ndarray,
    tied: np.ndarray,
    related: np.ndarray,
    result: Assessment,
) -> None:
    """Fill in, for each read, the path with the most right names to be expected on it."""
    nodes = proposals.nodes
    parents, gains = np.full(len(nodes), -1), np.zeros(len(nodes))
    for read in range(len(result.nodes)):
        best, end = proposals.starts[read], proposals.starts[read + 1]
        if best == end or related[read] < RELATED:
            result.reasons[read] = _NOT_ITS
            continue
        for place in range(best, end):
            ceiling, parent = related[read], census.parents[nodes[place]]
            for above in range(proposals.starts[read], place):
                if nodes[above] == parent:
                    parents[place], ceiling, gains[place] = (
                        above,
                        probabilities[above],
                        gains[above],
                    )
            chance = probabilities[place] = min(probabilities[place], ceiling)
            # A nearly certain taxon also earns the placeholders above it, or a species hypothesis
            # of unknown phylum would lose to any path with more names.
            placeholders = census.ranks[nodes[place]] - census.ranks[parent] - 1
            earned = chance if proposals.identical[place] else chance**4
            gains[place] += max(chance + placeholders * earned, _LEAST_GAIN)
            if gains[place] > gains[best]:
                best = place

        result.nodes[read] = nodes[best]
        while best >= 0:
            node = nodes[best]
            for rank in range(census.ranks[census.parents[node]] + 1, census.ranks[node] + 1):
                result.confidences[read, rank] = probabilities[best]
            if tied[best]:
                result.reasons[read] = _TIE
            best = parents[best]
