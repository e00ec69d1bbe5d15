"""Turning a reference's sequences to one strand."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step1_spacers.strands import KmerCounts, kmers_of_both_strands, strand_margin

_ROUNDS = 4
# A sequence without relatives keeps the strand that it came on.
_MARGIN_TO_TURN = 12.0
_BATCH = 20_000
# Long k-mers are shared by relatives only; short ones show the make-up of a whole strand.
_SHORT_K = 5
_SAMPLE = 1_000
# The strands are mixed if this share is turned, and fewer have motifs to follow.
_MIXED = 0.05
_CLEAR_MAJORITY = 0.7


def turn_forward(sequences: Sequences) -> Sequences:
    """Orient by the rRNA genes where they show, and else by agreement with the other sequences."""
    strands = np.concatenate([find_spacers(batch).strands for batch in sequences.batches(_BATCH)])
    sequences = sequences.flipped(strands < 0)
    unsure = np.flatnonzero(strands == 0)
    if not len(unsure):
        return sequences
    turned = _against_relatives(sequences, unsure)
    if turned.mean() > _MIXED > np.mean(strands != 0):
        backwards = _against_make_up(sequences) & (strands == 0)
        # With no clear majority, each group of relatives settles on a strand of its own.
        if max(backwards.mean(), 1 - backwards.mean()) < _CLEAR_MAJORITY:
            sequences = sequences.flipped(backwards)
            turned = _against_relatives(sequences, unsure)
    return sequences.flipped(turned)


def _against_make_up(sequences: Sequences) -> np.ndarray:
    """Part the two strands along the first axis of their short k-mers, and mark the reverse one."""
    sample = sequences.take(range(0, len(sequences), 1 + len(sequences) // _SAMPLE))
    axis = np.linalg.svd(_skews(sample.codes, sample.offsets), full_matrices=False)[2][0]
    backwards = np.concatenate(
        [_skews(batch.codes, batch.offsets) @ axis < 0 for batch in sequences.batches(_SAMPLE)]
    )
    # On their forward strand, fungal spacers have more pyrimidines than purines.
    a, c, g, t = np.bincount(sequences.flipped(backwards).codes, minlength=4)[:4]
    return backwards ^ bool(c + t < a + g)


def _against_relatives(sequences: Sequences, unsure: np.ndarray) -> np.ndarray:
    """Mark those of the unsure rows that agree better with the other sequences once turned."""
    table = KmerCounts.of(sequences)
    turned = np.zeros(len(sequences), np.bool_)
    for _ in range(_ROUNDS):
        changes = sum(
            _follow_majority(sequences.codes, sequences.offsets, rows, table, turned)
            for rows in np.array_split(unsure, 1 + len(unsure) // _BATCH)
        )
        if not changes:
            break
    return turned


@kernel
def _skews(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each short k-mer: 1 if only the sequence has it, -1 if only its other strand."""
    present = np.zeros((2, len(offsets) - 1, 4**_SHORT_K))
    for row in range(len(offsets) - 1):
        kmers = kmers_of_both_strands(codes[offsets[row] : offsets[row + 1]], _SHORT_K)
        for place in range(kmers.shape[1]):
            present[0, row, kmers[0, place]] = 1
            present[1, row, kmers[1, place]] = 1
    return present[0] - present[1]


@kernel
def _follow_majority(
    codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray, table: KmerCounts, turned: np.ndarray
) -> int:
    """Turn each row whose k-mers the others have more often on its other strand."""
    changes = 0
    for row in rows:
        kmers = kmers_of_both_strands(codes[offsets[row] : offsets[row + 1]], table.k)
        for kmer in kmers[int(turned[row])]:
            table.counts[kmer] -= 1
        margin = strand_margin(table.counts, kmers)
        if (margin if turned[row] else -margin) > _MARGIN_TO_TURN:
            turned[row] = not turned[row]
            changes += 1
        for kmer in kmers[int(turned[row])]:
            table.counts[kmer] += 1
    return changes
