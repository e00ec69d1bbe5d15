"""Turning a reference's sequences to one strand."""

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.motifs import find_spacers

_K = 11
_ROUNDS = 4
# A sequence without relatives keeps the strand that it came on.
_LEAD_TO_TURN = 12.0
_BATCH = 20_000
# Long k-mers are shared by relatives only; short ones show the make-up of a whole strand.
_SHORT_K = 5
_SAMPLE = 1_000
# The strands are mixed if this share is turned, and fewer have landmarks to follow.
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
    counts = np.zeros(4**_K, np.int32)
    for batch in sequences.batches(_BATCH):
        _count_all(batch.codes, batch.offsets, counts)
    turned = np.zeros(len(sequences), np.bool_)
    for _ in range(_ROUNDS):
        changes = sum(
            _follow_majority(sequences.codes, sequences.offsets, rows, counts, turned)
            for rows in np.array_split(unsure, 1 + len(unsure) // _BATCH)
        )
        if not changes:
            break
    return turned


@kernel
def _kmers(read: np.ndarray) -> np.ndarray:
    """The unambiguous k-mers of the read (row 0) and of its reverse complement (row 1)."""
    kmers = np.empty((2, len(read)), np.int64)
    forward = backward = run = found = 0
    for code in read:
        run = run + 1 if code < 4 else 0
        forward = (forward << 2 | code & 3) & (4**_K - 1)
        backward = backward >> 2 | (3 - (code & 3)) << (2 * _K - 2)
        if run >= _K:
            kmers[0, found], kmers[1, found] = forward, backward
            found += 1
    return kmers[:, :found]


@kernel
def _skews(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each short k-mer: 1 if only the sequence has it, -1 if only its other strand."""
    present = np.zeros((2, len(offsets) - 1, 4**_SHORT_K))
    for row in range(len(offsets) - 1):
        kmers = _kmers(codes[offsets[row] : offsets[row + 1]])
        for place in range(kmers.shape[1]):
            present[0, row, kmers[0, place] % 4**_SHORT_K] = 1
            present[1, row, kmers[1, place] // 4 ** (_K - _SHORT_K)] = 1
    return present[0] - present[1]


@kernel
def _count_all(codes: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        for kmer in _kmers(codes[offsets[row] : offsets[row + 1]])[0]:
            counts[kmer] += 1


@kernel
def _follow_majority(
    codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray, counts: np.ndarray, turned: np.ndarray
) -> int:
    """Turn each row whose k-mers the others have more often on its other strand."""
    changes = 0
    for row in rows:
        kmers = _kmers(codes[offsets[row] : offsets[row + 1]])
        now = int(turned[row])
        for kmer in kmers[now]:
            counts[kmer] -= 1
        lead = 0.0
        for place in range(kmers.shape[1]):
            lead += np.log((counts[kmers[1 - now, place]] + 1) / (counts[kmers[now, place]] + 1))
        if lead > _LEAD_TO_TURN:
            turned[row] = not turned[row]
            changes += 1
        for kmer in kmers[int(turned[row])]:
            counts[kmer] += 1
    return changes
