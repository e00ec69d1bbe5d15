"""The distinct sequences in a pileup. Errors strike reads at random, and variants come together."""

from collections.abc import Iterator

import numpy as np

from q2_its2vec.core.samples.pileup import CHOICES, vote
from q2_its2vec.core.samples.reads import ERROR_RATES, N

FEWEST_READS = 4
_CANDIDATES = 48
# Columns nearer than this share their errors, by way of the alignment.
_APART = 16
# Poor reads, and the reads of one strand, share errors up to this much more often than by chance.
_SHARED_ERRORS = 3
# The share of reads in which PCR or the sequencer may repeat one error, whatever the qualities.
_REPEATED_ERRORS = 0.005
# In natural logarithms: about a million pairs of variants could have come up.
_LEAST_SURPRISE = 14
# A sequencer may misread a run of so many like bases in a good part of the reads.
_HOMOPOLYMER = 3
_LONGEST_RUN = 6


def haplotypes(
    pileup: np.ndarray, variable: np.ndarray, unstated: float
) -> Iterator[tuple[np.ndarray, int]]:
    """The winning calls and the reads of each. Only `variable` columns can tell two apart."""
    waiting = [pileup]
    while waiting:
        rows = waiting.pop()
        winners, dissent = vote(rows, unstated)
        if len(rows) >= 2 * FEWEST_READS:
            carriers = _carriers(rows, *_candidates(winners, dissent, variable), unstated)
            side = _side(rows, carriers, unstated) if carriers.any() else carriers
            if FEWEST_READS <= side.sum() <= len(rows) - FEWEST_READS:
                waiting += [rows[side], rows[~side]]
                continue
        yield winners, len(rows)


def _candidates(
    winners: np.ndarray, dissent: np.ndarray, variable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The column and base of the variants that most exceed their kind, and their run lengths."""
    columns = np.flatnonzero(variable & (winners > N))
    counts, runs = dissent[columns], _run_lengths(winners & N)[columns]
    kinds = 2 * runs + columns[:, None] % 2
    usual = (np.bincount(kinds.ravel(), counts.ravel()) / np.bincount(kinds.ravel()).clip(1))[kinds]
    rows, bases = np.nonzero(counts >= FEWEST_READS - 1)
    excess = ((counts - usual) / np.sqrt(usual + 1))[rows, bases]
    best = np.argsort(-excess, kind="stable")[:_CANDIDATES]
    return columns[rows[best]], CHOICES[bases[best]], runs[rows[best], bases[best]]


def _run_lengths(bases: np.ndarray) -> np.ndarray:
    """For each column and each of `CHOICES`, the run that it lengthens or shortens; else 0."""
    own, places = bases[1::2], np.arange(len(bases) // 2)
    so_far = places + 1 - np.maximum.accumulate(places * (own != np.roll(own, 1)))
    runs = np.zeros((len(bases), len(CHOICES)), np.intp)
    runs[1::2, 0] = so_far
    runs[2::2, 1:] = 1 + so_far[:-1, None] * (own[:-1, None] == CHOICES[1:])
    return runs.clip(max=_LONGEST_RUN)


def _carriers(
    rows: np.ndarray, columns: np.ndarray, bases: np.ndarray, runs: np.ndarray, unstated: float
) -> np.ndarray:
    """The reads with the variant, or the pair of variants, that errors explain least; or none."""
    if not len(columns):
        return np.zeros(len(rows), bool)
    calls = rows[:, columns]
    has, doubts = ((calls & N == bases) & (calls > N)).astype(float), ERROR_RATES[calls]
    together = has.T @ has
    alone = together.diagonal()
    in_others = (alone - together + 0.5) / (len(rows) - alone[:, None] + 0.5)
    # Where the same reads have poor qualities in both columns, they will share errors there.
    expected = _SHARED_ERRORS * np.maximum(alone[:, None] * in_others, doubts.T @ doubts / 9)
    expected[abs(columns[:, None] - columns) < _APART] = len(rows)
    usual_doubts = 0.5 ** ((has * (calls >> 4)).sum(axis=0) / alone)
    rates = _REPEATED_ERRORS + _SHARED_ERRORS * (usual_doubts + unstated)
    np.fill_diagonal(expected, len(rows) * np.where(runs < _HOMOPOLYMER, rates, 1))
    # The logarithm of a Poisson tail, nearly.
    observed = np.maximum(together, expected)
    surprise = observed * np.log(observed / expected) - (observed - expected)
    one, other = np.unravel_index(surprise.argmax(), surprise.shape)
    carriers: np.ndarray = has[:, one] * has[:, other] * surprise.max() >= _LEAST_SURPRISE
    return carriers


def _side(rows: np.ndarray, carriers: np.ndarray, unstated: float) -> np.ndarray:
    """Which reads are more like the carriers than the rest, wherever the two differ."""
    theirs, others = (vote(rows[mask], unstated)[0] & N for mask in (carriers, ~carriers))
    columns = np.flatnonzero((theirs != others) & (theirs != N) & (others != N))
    calls = rows[:, columns]
    leanings = (calls & N == theirs[columns]).astype(int) - (calls & N == others[columns])
    weights = (calls > N) * np.log(3 / (ERROR_RATES[calls] + unstated))
    prior = np.log(max((~carriers).sum() / carriers.sum(), 1))
    side: np.ndarray = (leanings * weights).sum(axis=1) > prior
    return side
