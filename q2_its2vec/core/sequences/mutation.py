"""Copies of sequences with random edits, as calibration and simulation need them."""

import numpy as np
from numpy.typing import ArrayLike

from q2_its2vec.core.sequences.batch import ALPHABET, Sequences

# From an adapter to an unknown flank, and from a joint of a pair to a masked stretch.
_TAIL_LENGTHS, _RUN_LENGTHS = (20, 500), (10, 50)


def mutate(
    sequences: Sequences,
    divergence: ArrayLike,
    rng: np.random.Generator,
    variability: np.ndarray | None = None,
    indel_share: float = 0.15,
) -> Sequences:
    """Copy sequences with random substitutions, insertions and deletions of single bases.

    Parameters
    ----------
    sequences : Sequences
        The originals, whose IDs the copies keep.
    divergence : float or array of float
        The chance of an edit at each base: one for all sequences, or one for each.
    rng : numpy.random.Generator
        The source of chance.
    variability : array of float, optional
        A factor on that chance for each base in ``sequences.codes``; 0 conserves the base.
    indel_share : float
        The share of edits that insert or delete, half each.

    Returns
    -------
    Sequences
        The copies, in the same order.
    """
    rates = np.broadcast_to(np.asarray(divergence, np.float32), len(sequences))
    probabilities = np.repeat(rates, sequences.lengths)
    if variability is not None:
        probabilities *= variability
    sites = np.flatnonzero(rng.random(len(probabilities), np.float32) < probabilities)
    kinds = rng.random(len(sites))
    deleted = sites[kinds < indel_share / 2]
    inserted = sites[(kinds >= indel_share / 2) & (kinds < indel_share)]
    changed = sites[kinds >= indel_share]

    codes = sequences.codes.copy()
    codes[changed] = (codes[changed] + rng.integers(1, 4, len(changed))) % 4
    codes = np.delete(codes, deleted)
    additions = rng.integers(0, 4, len(inserted))
    codes = np.insert(codes, inserted - np.searchsorted(deleted, inserted), additions)
    offsets = sequences.offsets
    shifts = np.searchsorted(inserted, offsets) - np.searchsorted(deleted, offsets)
    return Sequences(sequences.ids, codes, offsets + shifts)


def add_junk(sequences: Sequences, share: float, rng: np.random.Generator) -> Sequences:
    """Give a share of the sequences a random tail at one end, and half as many a run of N."""
    rows = list(sequences.rows())
    for row in np.flatnonzero(rng.random(len(rows)) < share):
        length = int(np.exp(rng.uniform(*np.log(_TAIL_LENGTHS))))
        tail = rng.integers(4, size=length, dtype=np.uint8).tobytes()
        rows[row] = rows[row] + tail if rng.random() < 0.5 else tail + rows[row]
    for row in np.flatnonzero(rng.random(len(rows)) < share / 2):
        start, run = rng.integers(len(rows[row]) + 1), rng.integers(*_RUN_LENGTHS)
        rows[row] = (
            rows[row][:start] + bytes([ALPHABET.index("N")] * run) + rows[row][start + run :]
        )
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return Sequences(sequences.ids, np.frombuffer(b"".join(rows), np.uint8), offsets)
