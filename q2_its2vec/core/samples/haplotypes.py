"""The distinct sequences in a pileup. Errors strike reads at random, and variants come together."""

from collections.abc import Iterator

import numpy as np

from q2_its2vec.core.samples.pileup import spell, vote
from q2_its2vec.core.samples.reads import ERROR_RATES, N

FEWEST_READS = 4
_CANDIDATES = 32
# Columns nearer than this share their errors, by way of the alignment.
_APART = 16
# Poor reads, and the reads of one strand, share errors up to this much more often than by chance.
_SHARED_ERRORS = 3
# The share of reads in which PCR or the sequencer may repeat one error, whatever the qualities.
_REPEATED_ERRORS = 0.005
# In natural logarithms. About a million pairs of variants could have come up.
_LEAST_SURPRISE = 14


def haplotypes(
    pileup: np.ndarray, unstated: float, split: bool
) -> Iterator[tuple[np.ndarray, int]]:
    """The consensus of each, and its number of reads; without `split`, of all as one."""
    top_level, waiting = max(round(-np.log2(unstated)), 2), [pileup]
    while waiting:
        rows = waiting.pop()
        winners, dissent = vote(rows, top_level)
        if split and len(rows) >= 2 * FEWEST_READS:
            carriers = _carriers(rows, winners, dissent, unstated)
            if carriers.any():
                side = _side(rows, carriers, top_level)
                if FEWEST_READS <= side.sum() <= len(rows) - FEWEST_READS:
                    waiting += [rows[side], rows[~side]]
                    continue
        yield spell(winners), len(rows)


def _carriers(
    rows: np.ndarray, winners: np.ndarray, dissent: np.ndarray, unstated: float
) -> np.ndarray:
    """The reads with the variant, or the pair of variants, that errors explain least; or none."""
    columns, bases = np.nonzero(dissent >= FEWEST_READS - 1)
    plain = (winners[columns] > N) & ~_changes_homopolymer(winners, columns, bases)
    columns, bases = columns[plain], bases[plain]
    commonest = np.argsort(-dissent[columns, bases], kind="stable")[:_CANDIDATES]
    columns, bases = columns[commonest], bases[commonest]
    if not len(columns):
        return np.zeros(len(rows), bool)
    calls = rows[:, columns]
    has = (calls & N == bases) & (calls > N)
    together = has.T.astype(np.float32) @ has.astype(np.float32)
    alone = together.diagonal()
    in_others = (alone[None] - together + 0.5) / (len(rows) - alone[:, None] + 0.5)
    expected = _SHARED_ERRORS * alone[:, None] * in_others
    doubts = ERROR_RATES[calls].astype(np.float32) / 3
    expected = np.maximum(expected, _SHARED_ERRORS * doubts.T @ doubts)
    expected[abs(columns[:, None] - columns) < _APART] = len(rows)
    rates = (ERROR_RATES[calls] * has).sum(axis=0) / alone + unstated
    np.fill_diagonal(expected, len(rows) * (_REPEATED_ERRORS + _SHARED_ERRORS * rates))
    # The logarithm of a Poisson tail, nearly.
    observed = np.maximum(together, expected)
    surprise = observed * np.log(observed / expected) - (observed - expected)
    one, other = np.unravel_index(surprise.argmax(), surprise.shape)
    carriers: np.ndarray = has[:, one] & has[:, other] & (surprise.max() >= _LEAST_SURPRISE)
    return carriers


def _changes_homopolymer(winners: np.ndarray, columns: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """Whether each variant adds a base to a run of two, or takes one from a run of three."""
    own, inserted = winners & N, columns % 2 == 0
    moved = np.where(inserted, bases, own[columns])
    before = np.maximum(columns - 2 + inserted, 0)
    changes: np.ndarray = (own[before] == moved) & (own[np.maximum(before - 2, 0)] == moved)
    return changes & (inserted | (bases == 0))


def _side(rows: np.ndarray, carriers: np.ndarray, top_level: int) -> np.ndarray:
    """Which reads are more like the carriers than the rest, wherever the two differ."""
    theirs, others = (vote(rows[mask], top_level)[0] & N for mask in (carriers, ~carriers))
    columns = np.flatnonzero(theirs != others)
    calls = rows[:, columns]
    leanings = (calls & N == theirs[columns]).astype(int) - (calls & N == others[columns])
    evidence = (leanings * (np.minimum(calls >> 4, top_level) + 1)).sum(axis=1)
    side: np.ndarray = evidence > max(np.log2((~carriers).sum() / carriers.sum()), 0)
    return side
