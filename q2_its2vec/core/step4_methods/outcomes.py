"""A network's outcomes: each `QueryKind` with a wrong name, and then each with a right one."""

from functools import reduce

import numpy as np

from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.storage import Stored, require

OUTCOMES = 2 * len(QueryKind)
# Identical references stay just under an equal share, so that two do not pass a confidence of 0.5.
OF_AN_EQUAL_SHARE = 0.99
# A simulated strain has its source's species by construction. Of real strains as near to another
# collection's reference, about this share bear another name.
_NAMED_OTHERWISE = 0.03


def stored_mix(stored: Stored) -> np.ndarray:
    """The mix of kinds that a stored network was trained on."""
    mix = stored.array("mix", np.float64, (len(QueryKind),))
    require(np.all((mix > 0) & (mix < 1)), "the mix of queries")
    return mix


def reweigh(
    starts: np.ndarray, ranks: np.ndarray, species: int, outcomes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each proposal's probability, and each read's of each kind, once the kinds are so weighted.

    `outcomes` is by proposal, wrong or right, and kind. A read's kind is told by its first proposal
    of the lowest rank down to species, which is the nearest.
    """
    wrong, right = outcomes.transpose(1, 2, 0) * weights.astype(np.float32)[:, None]
    either = wrong + right
    right[QueryKind.SIMULATED_STRAIN] *= 1 - np.float32(_NAMED_OTHERWISE) * (ranks >= species)
    total, counts = reduce(np.add, either), np.diff(starts)
    is_first = np.append(True, ranks[1:] != ranks[:-1])[: len(ranks)]
    is_first[starts[:-1][counts > 0]] = True
    firsts = np.flatnonzero(is_first & (ranks <= species))
    before = np.searchsorted(firsts, starts)
    told = np.diff(before) > 0
    telling = firsts[before[1:][told] - 1]
    kinds = np.zeros((len(counts), len(weights)), np.float32)
    kinds[told] = (either[:, telling] / total[telling]).T
    return reduce(np.add, right) / total, kinds
