"""The ends of the rRNA genes that border the spacers.

Four motifs each end where a spacer begins: the ends of 18S and 5.8S and, read backwards, the
starts of 5.8S and 28S. All four are searched from both ends of the read at once, by Myers'
bit-parallel edit distance, and may hang over the end at which their search begins.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.lanes import filled, load, maximum, store
from q2_its2vec.core.myers import myers_step
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, COMPLEMENT, Sequences

# Consensus of Ascomycota and Basidiomycota.
_END_OF_18S = "GAGGAAGTAAAAGTCGTAACAAGGTYTCCGTAGGTGAACCTGCGGAAGGATCATTA"
_END_OF_5_8S = "TTTGAACGCAYMTTGCGCYCYYTGGTATTCCGRRGRGCATGCCTGTTYGAGYGTCATT"
_START_OF_5_8S = "AACTTTCARCAACGGATCTCTTGGYTCTSGCATCGATGAAGAACGCAGCGAAATGCGATA"
_START_OF_28S = "TTGACCTCRRATCAGGTAGGRMTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"

_LANES = 8
_POSITION_BITS = 20
_POSITION_MASK = (1 << _POSITION_BITS) - 1


class Motifs(NamedTuple):
    """The motifs' match masks and lengths, by lane."""

    masks: np.ndarray
    lengths: np.ndarray


class Ends(NamedTuple):
    """On one strand, where each motif fits best and its score there, and the best of those."""

    ssu_end: int
    ssu_score: int
    gene_start: int
    start_score: int
    gene_end: int
    end_score: int
    lsu_start: int
    lsu_score: int
    score: int


@cache
def motif_tables() -> Motifs:
    """Match masks by the codes at the read's two ends: lanes 0-3 go forward, 4-7 backward."""
    motifs = Sequences.from_strings([_END_OF_18S, _END_OF_5_8S, _START_OF_5_8S, _START_OF_28S])
    masks = np.zeros((len(ALPHABET), 4), np.int64)
    for lane, row in enumerate(motifs.flipped([False, False, True, True]).rows()):
        # Motifs end at the word's top bit; the bits below them match anything.
        bits = np.concatenate([np.full(64 - len(row), 15), BASE_BITS[list(row)]])
        matches = BASE_BITS[:, None] & bits > 0
        matches[4:, 64 - len(row) :] = False
        masks[:, lane] = np.packbits(matches, axis=1, bitorder="little").view(np.int64)[:, 0]
    pairs = np.concatenate(np.broadcast_arrays(masks[:, None], masks[COMPLEMENT][None]), axis=2)
    return Motifs(np.ascontiguousarray(pairs), np.tile(motifs.lengths, 2))


@kernel
def find_ends(read: np.ndarray, motifs: Motifs) -> tuple[Ends, Ends]:
    """The ends on the read as it stands, and on its reverse complement.

    A motif scores its bases less three for each edit.
    """
    zero = filled(np.int64(0), _LANES)
    plus, minus, score, best = zero, zero, zero, zero
    remaining = load(motifs.lengths, 0, _LANES)
    for column in range(len(read)):
        pair = len(ALPHABET) * read[column] + read[len(read) - 1 - column]
        matches = load(motifs.masks, _LANES * pair, _LANES)
        plus, minus, rise, fall = myers_step(matches, plus, minus, zero, zero)
        still_remaining = maximum(remaining - 1, 0)
        change = fall - rise
        score = score + (remaining - still_remaining) + change + change + change
        remaining = still_remaining
        best = maximum(best, (score << _POSITION_BITS) + (column + 1))
    # Each lane's best score, with the number of bases up to its end in the low bits.
    found = np.empty(_LANES, np.int64)
    store(found, 0, best)
    return _ends(found[:4], found[4:], len(read)), _ends(found[4:], found[:4], len(read))


@inlined
def _ends(forward: np.ndarray, backward: np.ndarray, length: int) -> Ends:
    ssu, gene_end, gene_start, lsu = forward[0], forward[1], backward[2], backward[3]
    return Ends(
        ssu & _POSITION_MASK,
        ssu >> _POSITION_BITS,
        length - (gene_start & _POSITION_MASK),
        gene_start >> _POSITION_BITS,
        gene_end & _POSITION_MASK,
        gene_end >> _POSITION_BITS,
        length - (lsu & _POSITION_MASK),
        lsu >> _POSITION_BITS,
        max(ssu, gene_start, gene_end, lsu) >> _POSITION_BITS,
    )
