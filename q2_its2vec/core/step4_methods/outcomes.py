"""A network's outcomes: each `QueryKind` with a wrong name, and then each with a right one."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.storage import Stored, require

OUTCOMES = 2 * len(QueryKind)
# Identical references stay just under an equal share, so that two do not pass a confidence of 0.5.
OF_AN_EQUAL_SHARE = 0.99


def stored_mix(stored: Stored) -> np.ndarray:
    """The mix of kinds that a stored network was trained on."""
    mix = stored.array("mix", np.float64, (len(QueryKind),))
    require(np.all((mix > 0) & (mix < 1)), "the mix of queries")
    return mix


@kernel
def reweigh(
    starts: np.ndarray, ranks: np.ndarray, species: int, outcomes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each proposal's probability, and each read's of each kind, once the kinds are so weighted.

    `outcomes` is by proposal, wrong or right, and kind. A read's kind is told by its first proposal
    of the lowest rank down to species, which is the nearest.
    """
    probabilities = np.empty(len(outcomes), np.float32)
    kinds = np.zeros((len(starts) - 1, len(weights)), np.float32)
    for read in range(len(kinds)):
        lowest = -1
        for place in range(starts[read], starts[read + 1]):
            right = total = 0.0
            for kind, weight in enumerate(weights):
                right += weight * outcomes[place, 1, kind]
                total += weight * (outcomes[place, 0, kind] + outcomes[place, 1, kind])
            probabilities[place] = right / total
            if lowest < ranks[place] <= species:
                lowest = ranks[place]
                for kind, weight in enumerate(weights):
                    kinds[read, kind] = (
                        weight * (outcomes[place, 0, kind] + outcomes[place, 1, kind]) / total
                    )
    return probabilities, kinds
