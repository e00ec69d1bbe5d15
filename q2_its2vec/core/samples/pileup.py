"""A group's reads stacked under its consensus, and the vote on each column.

Odd columns hold the calls at the consensus's bases, and even ones the first call inserted before
them. A call without a base is a gap, and 0 lies beyond the read's ends.
"""

import math

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.samples.index import NO_PLACE
from q2_its2vec.core.samples.reads import PADDING, TOP_LEVEL, N, Reads, find_gap, reverse_complement
from q2_its2vec.core.samples.wavefront import DELETION, INSERTION, align, workspace

_LEVEL = 0xF0
# A column in which fewer of the reads have a call is N.
_LEAST_COVERAGE = 0.2
# The level of Phred 12.
_SURE = 4
_FIELD = (1 << 20) - 1


def pile_up(reads: Reads, matches: np.ndarray, consensus: np.ndarray) -> np.ndarray:
    """A row for each read that was matched to the consensus."""
    pileup = np.zeros((reads.size, 2 * len(consensus)), np.uint8)
    _pile_up(*reads, matches, consensus, pileup)
    return pileup


@kernel
def _pile_up(
    calls: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    matches: np.ndarray,
    consensus: np.ndarray,
    pileup: np.ndarray,
) -> None:
    fronts, path = workspace()
    # Not literals, for which numba would compile `align` again.
    slack, most_edits = 0 * len(starts), len(fronts) - 1
    for row in range(len(starts)):
        read, match = calls[starts[row] : ends[row]], matches[row]
        gap = find_gap(read)
        if match.turned:
            turned = np.empty(len(read) + PADDING, np.uint8)
            reverse_complement(read, turned)
            read, gap = turned[: len(read)], (len(read) - gap[1], len(read) - gap[0])
        for part, (first, end) in enumerate(((0, gap[0]), (gap[1], len(read)))):
            diagonal = match.diagonals[part] + 0
            if first < end and diagonal != NO_PLACE:
                edits = align(read[first:end], consensus, diagonal, slack, most_edits, fronts, path)
                _lay_out(read[first:end], path, edits, pileup[row])


@kernel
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


@kernel
def vote(pileup: np.ndarray, unstated: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's winning call, with its lead as its level, and the sure calls that differ.

    A call votes with its level, less the `unstated` errors. Bases are indexed by their bits, a gap by 0.
    """
    # One sum of three fields: the votes, the sure calls and all calls.
    sums, weights = np.zeros((pileup.shape[1], 16), np.int64), np.empty(256, np.int64)
    for call in range(256):
        level = max(round(-math.log2(0.5 ** (call >> 4) + unstated)), call > N)
        weights[call] = level << 40 | (call >> 4 >= _SURE) << 20 | (call > N)
    for row in pileup:
        for column in range(len(row)):
            sums[column, row[column] & N] += weights[row[column]]
    winners, dissent = np.zeros(len(sums), np.uint8), np.zeros((len(sums), N + 1), np.int32)
    for column in range(len(sums)):
        best, first, second, calls = N, 0, 0, 0
        for base in (0, 1, 2, 4, 8):
            votes, calls = sums[column, base] >> 40, calls + (sums[column, base] & _FIELD)
            dissent[column, base] = sums[column, base] >> 20 & _FIELD
            # A tie leaves the length as it is.
            if votes > first or (votes == first > 0 and best == 0 and column % 2):
                best, first, second = base, votes, first
            else:
                second = max(second, votes)
        dissent[column, best] = 0
        if calls >= _LEAST_COVERAGE * len(pileup):
            winners[column] = min(max(first - second, 1), TOP_LEVEL) << 4 | best
        else:
            winners[column] = N * (column % 2)
    return winners, dissent


@kernel
def spell(winners: np.ndarray) -> np.ndarray:
    """The consensus, without N at its ends. A base is no surer than the gaps before it."""
    consensus, length, end, level = np.empty(len(winners), np.uint8), 0, 0, _LEVEL
    for call in winners:
        if call & N and (length or call != N):
            consensus[length] = min(call & _LEVEL, level) | call & N
            length, level = length + 1, _LEVEL
            end = end if call == N else length
        elif call > N:
            level = min(level, call)
    return consensus[:end]
