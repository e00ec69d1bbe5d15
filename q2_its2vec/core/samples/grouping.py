"""Groups of reads that are copies of one sequence, among as many reads as memory holds.

Matching the reads and revising each group's consensus take turns, as in k-means.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.samples.haplotypes import FEWEST_READS, haplotypes
from q2_its2vec.core.samples.matching import MATCH, Matcher, match_greedily
from q2_its2vec.core.samples.pileup import pile_up
from q2_its2vec.core.samples.reads import Reads
from q2_its2vec.core.samples.trimming import spacers_of

# Errors per base beyond those that the qualities state: PCR's at least, and at first a guess.
_LEAST_UNSTATED, _FIRST_UNSTATED = 0.0005, 0.03
_TURNS = 4
# How much an N counts against a read as a seed.
_ERRORS_PER_N = 0.5
# Enough to show a sibling that has a few reads in a thousand.
_DEEPEST_PILEUP = 4_000
_READS_PER_TASK = 2_000


class Groups(NamedTuple):
    """Each group's consensus, each read's group, and the rate of errors that qualities omit."""

    consensus: Reads
    owners: np.ndarray
    unstated: float

    @property
    def sizes(self) -> np.ndarray:
        """The number of reads in each group."""
        return np.bincount(self.owners, minlength=self.consensus.size)


def matcher_for(consensus: Reads, sizes: np.ndarray, is_its: bool) -> Matcher:
    """Index the spacers of forward sequences."""
    return Matcher(consensus, spacers_of(consensus, is_its, 1).spans, sizes)


def group_reads(
    reads: Reads, spans: np.ndarray, unstated: float | None, is_its: bool, n_jobs: int
) -> Groups:
    """Group trimmed reads, given in random order. `unstated` is estimated if it is None."""
    errors, rate = reads.expected_errors(), unstated or _FIRST_UNSTATED
    best_first = np.argsort(
        (errors - _ERRORS_PER_N * reads.called()) / reads.lengths, kind="stable"
    )
    drafts, sizes = Reads.of([]), np.zeros(0)
    for turn in range(_TURNS):
        matches = _match(matcher_for(drafts, sizes, is_its), reads, rate, n_jobs)
        near = matches["owner"] >= 0
        if unstated is None and turn:
            excess = ((matches["edits"] - errors) / reads.lengths)[near]
            rate = max(float(np.median(excess)) if near.any() else 0, _LEAST_UNSTATED)
        strays = best_first[~matches["is_copy"][best_first]]
        seeded = match_greedily(reads.take(strays), spans[strays], rate)
        seeded["owner"] = drafts.size + strays[seeded["owner"]]
        matches[strays] = seeded
        is_last = turn == _TURNS - 1
        # Small groups are formed anew each turn, lest a read cling to a consensus of its errors.
        revised = list(_revise(reads, matches, drafts, rate, is_last, n_jobs))
        drafts = Reads.of(consensus for consensus, _ in revised)
        sizes = np.array([size for _, size in revised])
    return Groups(drafts, np.unique(matches["owner"], return_inverse=True)[1], rate)


def _match(matcher: Matcher, reads: Reads, unstated: float, n_jobs: int) -> np.ndarray:
    def match(first: int) -> np.ndarray:
        return matcher.match(reads.take(slice(first, first + _READS_PER_TASK)), unstated, True)

    parts = map_threads(match, range(0, reads.size, _READS_PER_TASK), n_jobs)
    return np.concatenate([np.zeros(0, MATCH), *parts])


def _revise(
    reads: Reads, matches: np.ndarray, drafts: Reads, unstated: float, is_last: bool, n_jobs: int
) -> Iterator[tuple[np.ndarray, float]]:
    """Each group's new consensus and size. Before the last turn, groups split or dissolve."""
    order = np.argsort(matches["owner"], kind="stable")
    owners, firsts, sizes = np.unique(matches["owner"][order], True, return_counts=True)

    def revise(group: int) -> list[tuple[np.ndarray, float]]:
        owner, size = owners[group], sizes[group]
        rows = order[firsts[group] :][: min(size, _DEEPEST_PILEUP)]
        if size == 1:
            return [(reads.row(rows[0]), 1)]
        draft = drafts.row(owner) if owner < drafts.size else reads.row(owner - drafts.size)
        pileup = pile_up(reads.take(rows), matches[rows], draft)
        found = haplotypes(pileup, unstated, split=not is_last)
        return [(consensus, count * size / len(rows)) for consensus, count in found]

    groups = np.flatnonzero(is_last | (sizes >= FEWEST_READS)).tolist()
    for revised in map_threads(revise, groups, n_jobs):
        yield from revised
