"""A group's reads stacked under its consensus, and the vote on each column.

Odd columns hold the calls at the consensus's bases, and even ones the first call inserted before
them. A call without a base is a gap, and 0 lies beyond the read's ends.
"""

from functools import lru_cache

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.samples.index import NO_PLACE
from q2_its2vec.core.samples.reads import TOP_LEVEL, N, Reads, find_gap, on_strand
from q2_its2vec.core.samples.wavefront import DELETION, INSERTION, align, workspace

_LEVEL = 0xF0
# A column in which fewer of the reads have a call is N.
_LEAST_COVERAGE = 0.2
# The level of Phred 12.
_SURE = 4
_FIELD = (1 << 20) - 1
# What a column can vote for: a gap, A, C, G or T.
CHOICES = np.array([0, 1, 2, 4, 8])


def pile_up(reads: Reads, matches: np.ndarray, consensus: np.ndarray) -> np.ndarray:
    """A row for each read that was matched to the consensus."""
    pileup = np.zeros((reads.size, 2 * len(consensus)), np.uint8)
    _pile_up(reads, matches, consensus, reads.room_for_one(), *workspace(), pileup)
    return pileup


@in_place
def _pile_up(
    reads: Reads,
    matches: np.ndarray,
    consensus: np.ndarray,
    other_strand: np.ndarray,
    fronts: np.ndarray,
    path: np.ndarray,
    pileup: np.ndarray,
) -> None:
    # Not literals, for which numba would compile `align` again.
    slack, most_edits = 0 * len(pileup), len(fronts) - 1
    for row in range(len(pileup)):
        given, match = reads.calls[reads.starts[row] : reads.ends[row]], matches[row]
        read, gap = on_strand(given, find_gap(given), match.turned, other_strand)
        for part, (first, end) in enumerate(((0, gap[0]), (gap[1], len(read)))):
            diagonal = match.diagonals[part] + 0
            if first < end and diagonal != NO_PLACE:
                edits = align(read[first:end], consensus, diagonal, slack, most_edits, fronts, path)
                _lay_out(read[first:end], path, edits, pileup[row])


@in_place
def _lay_out(read: np.ndarray, path: np.ndarray, edits: int, out: np.ndarray) -> None:
    place, start = path[0, 0], path[0, 1]
    for edit in range(1, edits + 2):
        source, columns = read[start:], out[2 * place :]
        for step in range(path[edit, 0] - place):
            columns[2 * step], columns[2 * step + 1] = source[step] & _LEVEL, source[step]
        place = path[edit, 0] + (path[edit, 2] == DELETION)
        start = path[edit, 1] + (path[edit, 2] == INSERTION)
    # Backwards, so that the first of several inserted calls stays.
    for edit in range(edits, 0, -1):
        place, start = path[edit, 0], path[edit, 1]
        if path[edit, 2] == INSERTION:
            out[2 * place] = read[start]
        elif path[edit, 2] == DELETION:
            out[2 * place] = out[2 * place + 1] = min(read[max(start - 1, 0)], read[start]) & _LEVEL


def vote(pileup: np.ndarray, unstated: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's winning call, with its lead as its level, and the sure calls that differ.

    A call votes with its level, less the `unstated` errors. The second array has a column for each
    of `CHOICES`.
    """
    width = pileup.shape[1]
    winners, dissent = np.empty(width, np.uint8), np.empty((width, len(CHOICES)), np.int32)
    _vote(pileup, _weights(unstated), np.zeros((width, N + 1), np.int64), winners, dissent)
    return winners, dissent


@lru_cache(maxsize=1)
def _weights(unstated: float) -> np.ndarray:
    """For each call, three fields that are summed as one: its votes, whether it is sure, and 1."""
    levels = np.arange(256) >> 4
    votes = np.rint(-np.log2(0.5**levels + unstated)).astype(np.int64).clip(1)
    weights: np.ndarray = (levels > 0) * (votes << 40 | (levels >= _SURE) << 20 | 1)
    return weights


@in_place
def _vote(
    pileup: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    winners: np.ndarray,
    dissent: np.ndarray,
) -> None:
    for row in range(len(pileup)):
        for column in range(len(sums)):
            sums[column, pileup[row, column] & N] += weights[pileup[row, column]]
    for column in range(len(sums)):
        best = first = second = calls = 0
        for choice in range(len(CHOICES)):
            total = sums[column, CHOICES[choice]]
            votes, calls = total >> 40, calls + (total & _FIELD)
            dissent[column, choice] = total >> 20 & _FIELD
            # A tie leaves the length as it is.
            if votes > first or (votes == first and best == 0 and column % 2):
                best, first, second = choice, votes, first
            else:
                second = max(second, votes)
        dissent[column, best] = 0
        if calls >= _LEAST_COVERAGE * len(pileup):
            winners[column] = min(max(first - second, 1), TOP_LEVEL) << 4 | CHOICES[best]
        else:
            winners[column] = N * (column % 2)


def spell(winners: np.ndarray) -> np.ndarray:
    """The consensus, without N at its ends. A base is no surer than the gaps before it."""
    consensus = np.empty_like(winners)
    return consensus[: _spell(winners, consensus)]


@in_place
def _spell(winners: np.ndarray, consensus: np.ndarray) -> int:
    length, end, level = 0, 0, _LEVEL
    for call in winners:
        if call & N and (length or call != N):
            consensus[length] = min(call & _LEVEL, level) | call & N
            length, level = length + 1, _LEVEL
            end = end if call == N else length
        elif call > N:
            level = min(level, call)
    return end
