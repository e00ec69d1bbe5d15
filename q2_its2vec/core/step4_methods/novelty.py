"""How new a sample is: the shares of its reads that are of each kind of query.

A confidence depends on those shares. A model's probabilities under one mix of kinds give those
under any other by Bayes' rule, and the mix of unlabelled reads can be estimated from them by
expectation maximisation (Saerens, Latinne and Decaestecker 2002).
"""

from enum import IntEnum
from numbers import Real

import numpy as np

from q2_its2vec.core.errors import InputError

ESTIMATE = "estimate"
# A share of new species, `ESTIMATE`, or None for the share that the model was trained on.
Novelty = float | str | None

# The assumed mix weighs as so many reads, so that a handful cannot push a share to 0 or 1.
_PRIOR_READS = 10
_ROUNDS = 200
# Tables are rounded to this.
_LEAST_SHARE = 1e-4


class QueryKind(IntEnum):
    """How a read stands to the references of its species."""

    SIMULATED_STRAIN = 0
    KNOWN_SPECIES = 1
    NEW_SPECIES = 2
    NEW_GENUS = 3


IS_NEW = np.arange(len(QueryKind)) >= QueryKind.NEW_SPECIES


def check_novelty(novelty: object) -> None:
    """Refuse what is neither a share nor `ESTIMATE`."""
    if novelty != ESTIMATE and not (isinstance(novelty, Real) and 0 <= float(novelty) <= 1):
        raise InputError(f"novelty must be a number from 0 to 1 or {ESTIMATE!r}, not {novelty!r}.")


def mix_with_novelty(mix: np.ndarray, novelty: float) -> np.ndarray:
    """The mix with this share of new species, and the same proportions within new and known."""
    scaled: np.ndarray = mix * np.where(
        IS_NEW, novelty / mix[IS_NEW].sum(), (1 - novelty) / mix[~IS_NEW].sum()
    )
    return scaled


def estimate_mix(posteriors: np.ndarray, assumed: np.ndarray) -> np.ndarray:
    """The likeliest mix, given each read's probabilities under another. Rows of 0 do not count.

    New species and new genera keep their proportion, since distant reads would all be taken for
    new genera.
    """
    groups = np.minimum(np.arange(len(QueryKind)), QueryKind.NEW_SPECIES)
    joined = np.eye(groups.max() + 1)[groups]
    ratios = _likeliest_shares(posteriors @ joined, assumed @ joined) / (assumed @ joined)
    mix: np.ndarray = assumed * ratios[groups]
    return mix


def _likeliest_shares(posteriors: np.ndarray, assumed: np.ndarray) -> np.ndarray:
    likelihoods, mix = posteriors[posteriors.any(axis=1)] / assumed, assumed
    for _ in range(_ROUNDS):
        joint = likelihoods * mix
        counts = (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0) + _PRIOR_READS * assumed
        mix = counts / counts.sum()
    return mix


def estimate_novelty(posteriors: np.ndarray, assumed: np.ndarray) -> float:
    """The likeliest share of new species, from `table_shares` of reads and of the assumed mix."""

    def with_the_rest(shares: np.ndarray) -> np.ndarray:
        rest = 1 - shares.sum(axis=-1, keepdims=True)
        return np.concatenate([shares, rest], axis=-1).clip(_LEAST_SHARE)

    return float(_likeliest_shares(with_the_rest(posteriors), with_the_rest(assumed))[0])


def table_shares(kinds: np.ndarray) -> np.ndarray:
    """What a table keeps of each kind's share: that of new species, and that of near copies."""
    return np.stack(
        [kinds[..., IS_NEW].sum(axis=-1), kinds[..., QueryKind.SIMULATED_STRAIN]], axis=-1
    )
