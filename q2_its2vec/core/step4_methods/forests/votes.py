"""Counting the last forests' votes, each weighted by how like the read its leaf's reference is.

A tree asks about a dozen of a vector's numbers, so among thousands of classes most trees end at a
stranger. Weighted, the few that end at a close relative outvote them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.step4_methods.forests.hierarchy import Ballots
from q2_its2vec.core.step4_methods.protocol import CANDIDATES
from q2_its2vec.core.taxonomy.tree import Taxonomy

_K = 8
# A vote weighs the share of the read's k-mers that the reference has, to this power.
_POWER = 12
# With under this part of the best share so far, a reference weighs so little that a bound will do.
_NEGLIGIBLE = 0.7
# A prior may settle a close call, but must not outweigh a clear match.
_LEAST_RELATIVE_PRIOR = 0.02
# A sibling is listed if it has this part of the chosen taxon's weighted votes.
_WORTH_LISTING = 0.02


class Stretches(NamedTuple):
    """Codes, and in them the (start, end) of each sequence's piece in each view."""

    codes: np.ndarray
    windows: np.ndarray


class Votes(NamedTuple):
    """A row per read and reference that it has votes for, read by read.

    Attributes
    ----------
    reads, nodes
        The read, and the reference's class.
    counts
        The reference's share of the read's votes, before they are weighted.
    kmer_shares
        The share of the read's k-mers that the reference has.
    shares
        The reference's share of the weighted votes.
    """

    reads: np.ndarray
    nodes: np.ndarray
    counts: np.ndarray
    kmer_shares: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        ballots: Ballots,
        reads: Stretches,
        references: Stretches,
        nodes: np.ndarray,
        priors: np.ndarray | None,
    ) -> Votes:
        """Add up and weight the ballots; `nodes` are the references' classes."""
        voters, rows, counts, kmer_shares = _count(*ballots, *reads, *references)
        weights = counts * kmer_shares**_POWER
        if priors is not None:
            own, highest = priors[nodes[rows]], np.zeros(len(reads.windows))
            np.maximum.at(highest, voters, own)
            weights *= np.maximum(own, _LEAST_RELATIVE_PRIOR * highest[voters])
        counts, shares = (each / np.bincount(voters, each)[voters] for each in (counts, weights))
        return cls(voters, nodes[rows], counts, kmer_shares, shares)

    def descend(self, taxonomy: Taxonomy, reads: int) -> np.ndarray:
        """Follow the child with most weighted votes for as long as any has one.

        Returns, by read and rank, the chosen taxon and then its strongest siblings; the root pads.
        """
        starts = np.searchsorted(self.reads, np.arange(reads + 1))
        return _descend(starts, self.nodes, self.shares, taxonomy.ancestors)


def last_taxa(choices: np.ndarray) -> np.ndarray:
    """Where each path of `Votes.descend` ends: a taxon's node is greater than its ancestors'."""
    nodes: np.ndarray = choices[:, :, 0].max(axis=1)
    return nodes


@kernel
def _count(
    voters: np.ndarray,
    leaves: np.ndarray,
    weights: np.ndarray,
    read_codes: np.ndarray,
    read_windows: np.ndarray,
    codes: np.ndarray,
    windows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    reads, rows = np.empty(leaves.size, np.int32), np.empty(leaves.size, np.int32)
    counts, kmer_shares = np.zeros(leaves.size), np.empty(leaves.size)
    places = np.full(len(windows), -1, np.int32)
    # Marks only rise: to twice the read's first place, then past that for each reference.
    marks = np.full(4**_K, -2, np.int32)
    first = size = kmers = most = 0
    for line, read in enumerate(voters):
        if line == 0 or read != voters[line - 1]:
            first, kmers, most = size, 0, 0
            for start, end in read_windows[read]:
                kmers += _mark(read_codes[start:end], marks, -2, 2 * first)
        for row in leaves[line]:
            if places[row] < first:
                places[row], reads[size], rows[size] = size, read, row
                shared = _shared(codes, windows[row], read_windows[read], marks, 2 * first, -1)
                if shared > _NEGLIGIBLE * most:
                    mark = 2 * size + 1
                    shared = _shared(
                        codes, windows[row], read_windows[read], marks, 2 * first, mark
                    )
                    most = max(most, shared)
                kmer_shares[size] = (shared + 1) / (kmers + 1)
                size += 1
            counts[places[row]] += weights[line]
    return reads[:size], rows[:size], counts[:size], kmer_shares[:size]


@inlined
def _shared(
    codes: np.ndarray,
    windows: np.ndarray,
    read: np.ndarray,
    marks: np.ndarray,
    least: int,
    mark: int,
) -> int:
    """The read's k-mers in a reference; without a `mark`, a quick bound that counts repeats too."""
    count = 0
    for view in range(len(read)):
        if read[view, 1] > read[view, 0]:
            bases = codes[windows[view, 0] : windows[view, 1]]
            count += (
                _count_marked(bases, marks, least) if mark < 0 else _mark(bases, marks, least, mark)
            )
    return count


@inlined
def _count_marked(bases: np.ndarray, marks: np.ndarray, least: int) -> int:
    kmer = count = 0
    for place in range(len(bases)):
        kmer = kmer * 4 + (bases[place] & 3)
        count += marks[np.uint64(kmer & (4**_K - 1))] >= least
    return count


@inlined
def _mark(bases: np.ndarray, marks: np.ndarray, least: int, mark: int) -> int:
    """Raise to `mark` the bases' k-mers whose marks are at least `least`, and count them."""
    kmer = unambiguous = count = 0
    for code in bases:
        kmer = (kmer << 2 | code & 3) & (4**_K - 1)
        unambiguous = unambiguous + 1 if code < 4 else 0
        old = marks[np.uint32(kmer)]
        counts = (unambiguous >= _K) & (old >= least) & (old < mark)
        marks[np.uint32(kmer)] = old + counts * (mark - old)
        count += counts
    return count


@kernel
def _descend(
    starts: np.ndarray, classes: np.ndarray, shares: np.ndarray, ancestors: np.ndarray
) -> np.ndarray:
    choices = np.zeros((len(starts) - 1, ancestors.shape[1], CANDIDATES), np.int32)
    support = np.zeros(len(ancestors))
    for read in range(len(choices)):
        own = classes[starts[read] : starts[read + 1]]
        for place, voted in enumerate(own):
            for node in ancestors[voted]:
                support[node] += (node >= 0) * shares[starts[read] + place]
        taxon, rank = 0, -1
        while True:
            child, below = _best_child(ancestors, own, taxon, rank, support)
            if child < 0:
                break
            sibling, its_rank, least = child, below, _WORTH_LISTING * support[child]
            for place in range(CANDIDATES):
                if its_rank != below or support[sibling] < least:
                    break
                choices[read, below, place], support[sibling] = sibling, -1
                sibling, its_rank = _best_child(ancestors, own, taxon, rank, support)
            taxon, rank = child, below
        for voted in own:
            for node in ancestors[voted]:
                support[node] = 0
    return choices


@inlined
def _best_child(
    ancestors: np.ndarray, classes: np.ndarray, node: int, rank: int, support: np.ndarray
) -> tuple[int, int]:
    """The best supported child on these classes' paths, and its rank; -1 if none goes deeper."""
    best = best_rank = -1
    for voted in classes:
        if rank < 0 or ancestors[voted, rank] == node:
            for below in range(rank + 1, ancestors.shape[1]):
                child = ancestors[voted, below]
                if child >= 0:
                    if best < 0 or support[child] > support[best]:
                        best, best_rank = child, below
                    break
    return best, best_rank
