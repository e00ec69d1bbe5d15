"""A group's reads stacked under its consensus, and the vote on each column.

Odd columns hold the calls at the consensus's bases, and even ones the first call inserted before
them. A call without a base is a gap, and 0 lies beyond the read's ends.
"""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.samples.reads import TOP_LEVEL, N, Reads
from q2_its2vec.core.samples.wavefront import DELETION, INSERTION, align, workspace

_LEVEL = 0xF0
# The ends of a consensus that fewer of its reads reach are cut off.
_LEAST_COVERAGE = 0.25


def pile_up(reads: Reads, diagonals: np.ndarray, consensus: np.ndarray) -> np.ndarray:
    """A row for each read, which must be on the consensus's strand."""
    pileup = np.zeros((reads.size, 2 * len(consensus)), np.uint8)
    _pile_up(*reads, diagonals, consensus, pileup)
    return pileup


@kernel
def _pile_up(
    calls: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    diagonals: np.ndarray,
    consensus: np.ndarray,
    pileup: np.ndarray,
) -> None:
    fronts, path = workspace()
    for row in range(len(starts)):
        read, out = calls[starts[row] : ends[row]], pileup[row]
        edits = align(read, consensus, diagonals[row], np.int64(0), fronts, path)
        place, start = np.int64(path[0, 0]), np.int64(path[0, 1])
        for edit in range(1, edits + 2):
            source, columns = read[start:], out[2 * place :]
            for step in range(path[edit, 0] - place):
                columns[2 * step], columns[2 * step + 1] = source[step] & _LEVEL, source[step]
            place = path[edit, 0] + (path[edit, 2] == DELETION)
            start = path[edit, 1] + (path[edit, 2] == INSERTION)
        # Backwards, so that the first of several inserted calls stays.
        for edit in range(edits, 0, -1):
            place, start = np.int64(path[edit, 0]), np.int64(path[edit, 1])
            if path[edit, 2] == INSERTION:
                out[2 * place] = read[start]
            elif path[edit, 2] == DELETION:
                gap = min(read[max(start - 1, 0)], read[start]) & _LEVEL
                out[2 * place] = out[2 * place + 1] = gap


@kernel
def vote(pileup: np.ndarray, top_level: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's winning call, with its lead as its level, and the reads for each other base.

    A call votes with its level, up to `top_level`. Bases are indexed by their bits, a gap by 0.
    """
    # One sum for both: the votes are in the high half, and the reads in the low.
    sums, weights = np.zeros((pileup.shape[1], 16), np.int64), np.empty(256, np.int64)
    for call in range(256):
        weights[call] = min(call >> 4, top_level) << 32 | (call > 0)
    for row in pileup:
        for column in range(len(row)):
            sums[column, row[column] & N] += weights[row[column]]
    winners, dissent = np.zeros(len(sums), np.uint8), np.zeros((len(sums), 9), np.int32)
    for column in range(len(sums)):
        best, first, second, covering = N, 0, 0, sums[column, N] & 0xFFFFFFFF
        for base in (1, 2, 4, 8, 0):
            votes, dissent[column, base] = sums[column, base] >> 32, sums[column, base] & 0xFFFFFFFF
            covering += dissent[column, base]
            best, first, second = (base, votes, first) if votes > first else (best, first, second)
            second = second if best == base else max(second, votes)
        if best != N:
            dissent[column, best] = 0
        if column % 2 == 0 and (best == N or first == second):
            best = 0
        if covering >= _LEAST_COVERAGE * len(pileup):
            winners[column] = N if best == N else min(max(first - second, 1), TOP_LEVEL) << 4 | best
    return winners, dissent


@kernel
def spell(winners: np.ndarray) -> np.ndarray:
    """The consensus that the winners make. A base is no surer than the gaps before it."""
    consensus, length, level = np.empty(len(winners), np.uint8), 0, _LEVEL
    for call in winners:
        if call & N:
            consensus[length] = min(call & _LEVEL, level) | call & N
            length, level = length + 1, _LEVEL
        elif call:
            level = min(level, call)
    return consensus[:length]
