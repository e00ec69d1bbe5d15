"""Groups of reads that are copies of one sequence, among as many reads as memory holds.

Matching the reads and revising each group's consensus take turns, as in k-means. A read that
matches no consensus starts a group, and a group that holds several haplotypes splits.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.samples.haplotypes import FEWEST_READS, haplotypes
from q2_its2vec.core.samples.matching import MATCH, Matcher, match_greedily
from q2_its2vec.core.samples.pileup import pile_up, spell, vote
from q2_its2vec.core.samples.reads import Reads
from q2_its2vec.core.samples.trimming import extents, spacers_of

# A sequence with more errors per base does not tell species apart.
SOUND = 0.003
# Errors per base beyond those that the qualities state: PCR's at least, and at first a guess.
_LEAST_UNSTATED, _FIRST_UNSTATED = 0.0005, 0.03
_TURNS = 4
# How much an N counts against a read as a seed.
_ERRORS_PER_N = 0.5
# Enough to show a sibling that has a few reads in a thousand.
_DEEPEST_PILEUP = 4_000
_READS_PER_TASK = 2_000


class Groups(NamedTuple):
    """Each group's consensus and its spacers' spans, and each read's group."""

    consensus: Reads
    spans: np.ndarray
    sizes: np.ndarray
    owners: np.ndarray


class Grouper:
    """Groups a sample's batches. The first shows how many errors the qualities leave `unstated`."""

    def __init__(self, is_its: bool, n_jobs: int) -> None:
        self._is_its, self._n_jobs = is_its, n_jobs
        self.unstated, self._has_estimate = _FIRST_UNSTATED, False

    def group(self, reads: Reads, spans: np.ndarray) -> Groups:
        """Group trimmed reads, given in random order."""
        rates, lengths = reads.expected_errors() / reads.lengths, reads.lengths
        # A consensus never outgrows its seed, so reads that end inside a spacer seed last.
        starts, ends = extents(spans)
        open_ends = (starts == 0).astype(int) + (ends == lengths)
        best_first = np.lexsort([rates - _ERRORS_PER_N * reads.called() / lengths, open_ends])
        drafts = self._groups([], np.zeros(0))
        for turn in range(_TURNS):
            matches, is_last = self._match(reads, drafts), turn == _TURNS - 1
            if not self._has_estimate and turn:
                excess = (matches["edits"] / lengths - rates)[matches["owner"] >= 0]
                self.unstated = max(np.median(excess) if len(excess) else 0, _LEAST_UNSTATED)
            strays = best_first[~matches["is_copy"][best_first]]
            seeded = match_greedily(reads.take(strays), spans[strays], self.unstated)
            seeded["owner"] = drafts.consensus.size + strays[seeded["owner"]]
            matches[strays] = seeded
            # Small groups of noisy reads form anew, lest reads cling to their own errors.
            stays = is_last | (rates + self.unstated <= SOUND)
            revised = list(self._revise(reads, spans, matches, drafts, stays, not is_last))
            drafts = self._groups(revised, matches["owner"])
        self._has_estimate |= reads.size > 0
        return drafts

    def _groups(self, revised: list[tuple[np.ndarray, float]], owners: np.ndarray) -> Groups:
        consensus = Reads.of(calls for calls, _ in revised)
        spans, sizes = spacers_of(consensus, self._is_its, 1).spans, [size for _, size in revised]
        return Groups(consensus, spans, np.array(sizes, int), np.unique(owners, False, True)[1])

    def _match(self, reads: Reads, drafts: Groups) -> np.ndarray:
        matcher = Matcher(drafts.consensus, drafts.spans, drafts.sizes, self.unstated)
        tasks = (
            reads.take(slice(first, first + _READS_PER_TASK))
            for first in range(0, reads.size, _READS_PER_TASK)
        )
        parts = map_threads(lambda task: matcher.match(task, trimmed=True), tasks, self._n_jobs)
        return np.concatenate([np.zeros(0, MATCH), *parts])

    def _revise(
        self,
        reads: Reads,
        spans: np.ndarray,
        matches: np.ndarray,
        drafts: Groups,
        stays: np.ndarray,
        may_split: bool,
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Each group's new consensus and size. Owners past the drafts are reads."""
        order = np.argsort(matches["owner"], kind="stable")
        owners, firsts, sizes = np.unique(matches["owner"][order], True, return_counts=True)

        def revise(group: int) -> list[tuple[np.ndarray, float]]:
            owner, size, seed = owners[group], sizes[group], owners[group] - len(drafts.sizes)
            rows = order[firsts[group] :][: min(size, _DEEPEST_PILEUP)]
            if size == 1:
                return [(reads.row(rows[0]), 1)]
            draft = drafts.consensus.row(owner) if seed < 0 else reads.row(seed)
            pileup = pile_up(reads.take(rows), matches[rows], draft)
            if not may_split:
                return [(spell(vote(pileup, self.unstated)[0]), size)]
            # Primers vary by design, and the genes do not tell species apart.
            in_spacer = np.zeros(pileup.shape[1], bool)
            for start, end in drafts.spans[owner] if seed < 0 else spans[seed]:
                in_spacer[2 * start : 2 * end] = True
            found = haplotypes(pileup, in_spacer, self.unstated)
            return [(spell(winners), count * size / len(rows)) for winners, count in found]

        kept = np.flatnonzero((sizes >= FEWEST_READS) | stays[order[firsts]])
        for revised in map_threads(revise, kept.tolist(), self._n_jobs):
            yield from revised
