"""What a read's aligned neighbours say for and against each proposed taxon, as a row of numbers."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.index import CANDIDATES
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals

COLUMNS = 31
_USUAL_SCORE = 60


class _Camp(NamedTuple):
    """The candidates that bear a name, or those that bear another one at its rank.

    Each casts a wide and a narrow vote, which fade slowly and fast with its distance.
    """

    best: int
    nearest: float
    second: float
    farthest: float
    share: float
    score: float
    wide: float
    narrow: float


@kernel
def neighbour_evidence(
    census: Census, hits: Hits, proposals: Proposals, left_out: np.ndarray
) -> np.ndarray:
    """A row for each proposal."""
    evidence = np.zeros((len(proposals.nodes), COLUMNS), np.float32)
    votes, classes = np.empty((CANDIDATES, 2)), np.empty(CANDIDATES, np.int32)
    ancestors, shares, scores = census.ancestors, hits.shares, hits.scores
    for read, distances in enumerate(hits.distances):
        nearest, farthest, longest, length = FAR, 0.0, 1, 0
        for place, distance in enumerate(distances):
            classes[place] = census.nodes[hits.rows[read, place]]
            nearest, farthest = min(nearest, distance), max(farthest, distance)
            longest = max(longest, hits.overlaps[read, place])
        for place, distance in enumerate(distances):
            behind = (distance - nearest) / (0.01 + 0.15 * nearest)
            votes[place, 0] = 1 / (1 + behind * behind)
            votes[place, 1] = votes[place, 0] / (1 + 3 * behind) ** 2
        for start, end in hits.spans[read]:
            length += end - start

        for proposal in range(proposals.starts[read], proposals.starts[read + 1]):
            node = proposals.nodes[proposal]
            rank = census.ranks[node]
            own = rivals = _Camp(0, FAR, FAR, 0.0, 0.0, 0.0, 0.0, 0.0)
            for place, distance in enumerate(distances):
                taxon = ancestors[classes[place], rank]
                if distance < FAR and taxon >= 0:
                    ballot = (
                        shares[read, place],
                        scores[read, place],
                        votes[place, 0],
                        votes[place, 1],
                    )
                    if taxon == node:
                        own = _joined(own, place, distance, ballot)
                    else:
                        rivals = _joined(rivals, place, distance, ballot)
            references, kinds = _size(census, node, left_out[read])
            _, siblings = _size(census, census.parents[node], left_out[read])
            circumstances = (
                np.sqrt(own.nearest - nearest),
                np.sqrt(farthest),
                np.log(1.0 + hits.edits[read, own.best]),
                hits.overlaps[read, own.best] / longest,
                1.0 * (hits.sides[read, own.best] == 3),
                np.log(1.0 * longest),
                longest / length,
                1.0 * hits.familiarity[read],
                np.log(1.0 + references),
                np.log(1.0 + kinds),
                np.log(1.0 + siblings),
            )
            for column, value in enumerate(
                _contest(own, rivals, farthest, longest) + circumstances
            ):
                evidence[proposal, column] = value
    return evidence


@inlined
def _joined(camp: _Camp, place: int, distance: float, ballot: tuple[float, ...]) -> _Camp:
    share, score, wide, narrow = ballot
    return _Camp(
        place if distance < camp.nearest else camp.best,
        min(camp.nearest, distance),
        min(camp.second, max(camp.nearest, distance)),
        max(camp.farthest, distance),
        max(camp.share, share),
        max(camp.score, score),
        camp.wide + wide,
        camp.narrow + narrow,
    )


@inlined
def _contest(own: _Camp, rivals: _Camp, farthest: float, bases: int) -> tuple[float, ...]:
    # A rival that is not among the candidates is taken to lie just beyond them.
    rival, second_rival = min(rivals.nearest, farthest), min(rivals.second, farthest)
    return (
        np.sqrt(own.nearest),
        np.sqrt(own.second),
        np.sqrt(own.farthest),
        np.sqrt(rival),
        1.0 * (rivals.nearest == FAR),
        _soft(rival - own.nearest),
        _soft(second_rival - own.nearest),
        (rival - own.nearest) / (rival + own.nearest + 0.005),
        np.log(0.01 + own.wide),
        np.log(0.01 + rivals.wide),
        own.wide / (own.wide + rivals.wide),
        own.narrow / (own.narrow + rivals.narrow),
        np.sqrt(own.share),
        np.sqrt(rivals.share),
        (own.share - rivals.share) / (own.share + rivals.share + 1e-6),
        1.0 * (own.score > 0),
        np.log(own.score / _USUAL_SCORE) if own.score else 0.0,
        own.score / bases,
        (own.score - rivals.score) / (own.score + rivals.score + 1),
        _soft((own.score - rivals.score) / bases),
    )


@inlined
def _size(census: Census, node: int, left_out: np.ndarray) -> tuple[int, int]:
    """A taxon's references and classes, less those hidden from the search."""
    first, end = census.first_rows[node], census.end_rows[node]
    low, high = max(first, left_out[0]), min(end, left_out[1])
    references, classes = end - first, census.classes_before[end] - census.classes_before[first]
    if high > low:
        references -= high - low
        whole = low == 0 or census.nodes[low - 1] != census.nodes[low]
        classes -= whole * (census.classes_before[high] - census.classes_before[low])
    return references, classes


@inlined
def _soft(gap: float) -> float:
    """A signed square root, which spreads out the small gaps that matter most."""
    return np.copysign(np.sqrt(abs(gap)), gap)
