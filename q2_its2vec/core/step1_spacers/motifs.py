"""The ends of the rRNA genes that border the spacers.

Four motifs each end where a spacer begins: the ends of 18S and 5.8S and, read backwards, the
starts of 5.8S and 28S. All four are searched from both ends of the read at once, by Myers'
bit-parallel edit distance, and may hang over the end at which their search begins.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.lanes import filled, load, maximum, minimum, store
from q2_its2vec.core.myers import myers_step
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, COMPLEMENT, Sequences

# Consensus of Ascomycota and Basidiomycota.
_END_OF_18S = "GAGGAAGTAAAAGTCGTAACAAGGTYTCCGTAGGTGAACCTGCGGAAGGATCATTA"
_END_OF_5_8S = "TTTGAACGCAYMTTGCGCYCYYTGGTATTCCGRRGRGCATGCCTGTTYGAGYGTCATT"
_START_OF_5_8S = "AACTTTCARCAACGGATCTCTTGGYTCTSGCATCGATGAAGAACGCAGCGAAATGCGATA"
_START_OF_28S = "TTGACCTCRRATCAGGTAGGRMTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"

LANES = 8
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


@in_place
def find_ends(read: np.ndarray, motifs: Motifs, found: np.ndarray) -> tuple[Ends, Ends]:
    """The ends on the read as it stands, and on its reverse complement.

    A motif scores its bases less three for each edit. `found` is room for the lanes.
    """
    zero = filled(np.int64(0), LANES)
    plus, minus, key, best = zero, zero, zero, zero
    remaining = load(motifs.lengths, 0, LANES)
    for column in range(len(read)):
        pair = len(ALPHABET) * read[np.uint64(column)] + read[np.uint64(len(read) - 1 - column)]
        plus, minus, rises, falls = myers_step(
            load(motifs.masks, LANES * pair, LANES), plus, minus, zero, zero
        )
        change = ((falls >> 63) - (rises >> 63)) << _POSITION_BITS
        key = key + (change + change + change + 1)
        if column < 64:
            key, remaining = (
                key + (minimum(remaining, 1) << _POSITION_BITS),
                maximum(remaining - 1, 0),
            )
        best = maximum(best, key)
    # Each lane's best score, with the number of bases up to its end in the low bits.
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
