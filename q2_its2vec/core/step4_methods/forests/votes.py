"""Counting the last forests' votes, each weighted by how like the read its leaf's reference is.

A tree asks about a dozen of a vector's numbers, so among thousands of classes most trees end at a
stranger. Weighted, the few that end at a close relative outvote them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64, kernel
from q2_its2vec.core.lanes import prefetch
from q2_its2vec.core.step4_methods.forests.hierarchy import Ballots
from q2_its2vec.core.step4_methods.protocol import CANDIDATES
from q2_its2vec.core.taxonomy.tree import Taxonomy

_K = 8
# A vote weighs the share of the read's k-mers that the reference has, to this power.
_POWER = 12
# With under this part of the best share so far, a reference weighs so little that a bound will do.
_NEGLIGIBLE = 0.7
# References are fetched so many votes ahead, for so many cache lines of a spacer.
_AHEAD, _LINES = 4, 4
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
        voters, rows, counts, kmer_shares = _count(ballots, reads, references)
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


def _count(
    ballots: Ballots, reads: Stretches, references: Stretches
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each read and reference with a vote: the two, the votes, and the share of k-mers."""
    voters, rows = np.empty((2, ballots.rows.size), np.int32)
    counts, places = np.zeros(ballots.rows.size), np.full(len(references.windows), -1, np.int32)
    size = _add_up(*ballots, places, voters, rows, counts)
    voters, rows, kmer_shares = voters[:size], rows[:size], np.empty(size)
    room = np.full(4**_K, -2, np.int32), np.zeros(4**_K, np.uint8)
    _share_kmers(voters, rows, reads, references, room, kmer_shares)
    return voters, rows, counts[:size], kmer_shares


@in_place
def _add_up(
    voters: np.ndarray,
    leaves: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    reads: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
) -> int:
    first = size = 0
    for line, read in enumerate(voters):
        if line == 0 or read != voters[line - 1]:
            first = size
        for row in leaves[line]:
            if places[row] < first:
                places[row], reads[size], rows[size] = size, read, row
                size += 1
            counts[places[row]] += weights[line]
    return size


@in_place
def _share_kmers(
    voters: np.ndarray,
    rows: np.ndarray,
    reads: Stretches,
    references: Stretches,
    room: tuple[np.ndarray, np.ndarray],
    kmer_shares: np.ndarray,
) -> None:
    # Marks only rise: to twice the read's first place, then past that for each reference.
    # `held` says the same of the read's k-mers in bytes, which stay in a nearer cache.
    (marks, held), (codes, windows) = room, references
    first = kmers = most = 0
    for place, read in enumerate(voters):
        own = reads.windows[read]
        if place == 0 or read != voters[place - 1]:
            first, kmers, most = place, 0, 0
            held.fill(0)
            for view in range(len(own)):
                bases = reads.codes[own[view, 0] : own[view, 1]]
                kmers += _mark(bases, marks, -2, 2 * first)
                _hold(bases, marks, 2 * first, held)
        prefetch(windows, rows[min(place + 2 * _AHEAD, len(rows) - 1)] * windows[0].size)
        theirs, later = windows[rows[place]], windows[rows[min(place + _AHEAD, len(rows) - 1)]]
        # A quick bound first, which counts repeats too.
        shared = 0
        for view in range(len(own)):
            if own[view, 1] > own[view, 0]:
                for line in range(_LINES):
                    prefetch(codes, later[view, 0] + 64 * line)
                shared += _count_held(codes[theirs[view, 0] : theirs[view, 1]], held)
        if shared > _NEGLIGIBLE * most:
            shared = 0
            for view in range(len(own)):
                if own[view, 1] > own[view, 0]:
                    bases = codes[theirs[view, 0] : theirs[view, 1]]
                    shared += _mark(bases, marks, 2 * first, 2 * place + 1)
            most = max(most, shared)
        kmer_shares[place] = (shared + 1) / (kmers + 1)


@inlined
def _hold(bases: np.ndarray, marks: np.ndarray, least: int, held: np.ndarray) -> None:
    kmer = 0
    for code in bases:
        kmer = (kmer << 2 | code & 3) & (4**_K - 1)
        held[kmer] = marks[kmer] >= least


@inlined
def _count_held(bases: np.ndarray, held: np.ndarray) -> int:
    kmer = count = 0
    for place in range(np.uint64(len(bases))):
        kmer = kmer * 4 + (bases[place] & 3)
        count += int64(held[np.uint64(kmer & (4**_K - 1))])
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
    within = np.empty(len(classes), classes.dtype)
    for read in range(len(choices)):
        own = classes[starts[read] : starts[read + 1]]
        for place, voted in enumerate(own):
            within[place] = voted
            for node in ancestors[voted]:
                support[node] += (node >= 0) * shares[starts[read] + place]
        rank, count = int64(-1), len(own)
        while True:
            child, below = _best_child(ancestors, within[:count], rank, support)
            if child < 0:
                break
            sibling, its_rank, least = child, below, _WORTH_LISTING * support[child]
            for place in range(CANDIDATES):
                if its_rank != below or support[sibling] < least:
                    break
                choices[read, below, place], support[sibling] = sibling, -1
                sibling, its_rank = _best_child(ancestors, within[:count], rank, support)
            rank, count = below, _keep_within(ancestors, within[:count], child, below)
        for voted in own:
            for node in ancestors[voted]:
                support[node] = 0
    return choices


@in_place
def _keep_within(ancestors: np.ndarray, classes: np.ndarray, node: int, rank: int) -> int:
    """Move the classes that lie within a taxon to the front, and count them."""
    count = 0
    for voted in classes:
        classes[count] = voted
        count += ancestors[voted, rank] == node
    return count


@in_place
def _best_child(
    ancestors: np.ndarray, classes: np.ndarray, rank: int, support: np.ndarray
) -> tuple[int, int]:
    """The best supported taxon next below a rank on these classes' paths, and its rank; or -1."""
    best = best_rank = -1
    for voted in classes:
        for below in range(rank + 1, ancestors.shape[1]):
            child = ancestors[voted, below]
            if child >= 0:
                if best < 0 or support[child] > support[best]:
                    best, best_rank = child, below
                break
    return best, best_rank
