"""Where ITS1 and ITS2 lie in a read, and on which strand, by the conserved genes around them.

Four motifs each end where a spacer begins: the ends of 18S and 5.8S and, read backwards, the
starts of 5.8S and 28S. All four are searched from both ends of the read at once, by Myers'
bit-parallel edit distance, and may hang over the end at which their search begins.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.lanes import Lanes, filled, load, maximum, store
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, COMPLEMENT, Sequences

# Consensus of Ascomycota and Basidiomycota.
_END_OF_18S = "GAGGAAGTAAAAGTCGTAACAAGGTYTCCGTAGGTGAACCTGCGGAAGGATCATTA"
_END_OF_5_8S = "TTTGAACGCAYMTTGCGCYCYYTGGTATTCCGRRGRGCATGCCTGTTYGAGYGTCATT"
_START_OF_5_8S = "AACTTTCARCAACGGATCTCTTGGYTCTSGCATCGATGAAGAACGCAGCGAAATGCGATA"
_START_OF_28S = "TTGACCTCRRATCAGGTAGGRMTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"
_LENGTH_OF_5_8S = 157

# A hit scores its bases less three for each edit. Chance reaches 12 in about one read in 10,000.
_SCORE_TO_ORIENT = 12
_SCORE_TO_TRIM = 6
SHORTEST_SPACER = 20

_BATCH = 20_000
_LANES = 8
_POSITION_BITS = 20
_POSITION_MASK = (1 << _POSITION_BITS) - 1


class Spacers(NamedTuple):
    """Each read's strand (0 without a motif) and, turned forward, its two (start, end) spans.

    A missing spacer has an empty span. Without a motif the first span is the whole read.
    """

    strands: np.ndarray
    spans: np.ndarray


def find_spacers(sequences: Sequences, strand: int = 0) -> Spacers:
    """Locate the spacers on the given strand (+1 or -1) or, with 0, on the better one."""
    strands = np.zeros(len(sequences), np.int8)
    spans = np.zeros((len(sequences), 2, 2), np.int32)
    # In batches, since Python hears an interrupt only between kernels.
    for first in range(0, len(sequences), _BATCH):
        rows, offsets = slice(first, first + _BATCH), sequences.offsets[first : first + _BATCH + 1]
        strands[rows], spans[rows] = _find_spacers(
            sequences.codes, offsets, strand, *_motif_tables()
        )
    return Spacers(strands, spans)


def has_both_spacers(spans: np.ndarray) -> np.ndarray:
    """For each read's spans, whether they hold both ITS1 and ITS2."""
    both: np.ndarray = (spans[:, :, 1] > spans[:, :, 0]).all(axis=1)
    return both


@cache
def _motif_tables() -> tuple[np.ndarray, np.ndarray]:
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
    return np.ascontiguousarray(pairs), np.tile(motifs.lengths, 2)


@inlined
def myers_step(
    matches: Lanes, plus: Lanes, minus: Lanes, plus_in: Lanes, minus_in: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Advance 64 rows of an edit-distance table by a column (Myers 1999).

    `plus` and `minus` mark the rows that are one above or below the row before. The other two
    values, in and out, say the same of this column against the last, above and at the bottom.
    """
    vertical = matches | minus
    matches = matches | minus_in
    horizontal = (((matches & plus) + plus) ^ plus) | matches
    rises = minus | ((horizontal | plus) ^ -1)
    falls = plus & horizontal
    shifted = (rises << 1) | plus_in
    plus = (falls << 1) | minus_in | ((vertical | shifted) ^ -1)
    return plus, shifted & vertical, rises >> 63, falls >> 63


@kernel
def _search_motifs(
    read: np.ndarray, masks: np.ndarray, motif_lengths: np.ndarray, hits: np.ndarray
) -> None:
    """Write each lane's best score, with the number of bases up to its end in the low bits."""
    zero = filled(np.int64(0), _LANES)
    plus, minus, score, best = zero, zero, zero, zero
    remaining = load(motif_lengths, 0, _LANES)
    for column in range(len(read)):
        pair = len(ALPHABET) * read[column] + read[len(read) - 1 - column]
        matches = load(masks, _LANES * pair, _LANES)
        plus, minus, rise, fall = myers_step(matches, plus, minus, zero, zero)
        still_remaining = maximum(remaining - 1, 0)
        change = fall - rise
        score = score + (remaining - still_remaining) + change + change + change
        remaining = still_remaining
        best = maximum(best, (score << _POSITION_BITS) + (column + 1))
    store(hits, 0, best)


@kernel
def _place_spacers(
    forward: np.ndarray, backward: np.ndarray, length: int, spans: np.ndarray
) -> bool:
    """Turn one strand's hits into spans; say whether they look like ITS at all."""
    found = _SCORE_TO_TRIM << _POSITION_BITS
    start = forward[0] & _POSITION_MASK if forward[0] >= found else 0
    end = length - (backward[3] & _POSITION_MASK) if backward[3] >= found else length
    gene_start, gene_end = length - (backward[2] & _POSITION_MASK), forward[1] & _POSITION_MASK
    if max(backward[2], forward[1]) < found:
        # 16S, 18S and 28S markers touch a motif too, but lie on its other side.
        if end - start < max(SHORTEST_SPACER, length // 5):
            return False
        gene_start = gene_end = end if forward[0] > backward[3] else start
    elif min(backward[2], forward[1]) < found or not 100 < gene_end - gene_start < 250:
        if backward[2] > forward[1]:
            gene_end = gene_start + _LENGTH_OF_5_8S
        else:
            gene_start = gene_end - _LENGTH_OF_5_8S
    if gene_start - start >= SHORTEST_SPACER:
        spans[0, 0], spans[0, 1] = start, gene_start
    if end - gene_end >= SHORTEST_SPACER:
        spans[1, 0], spans[1, 1] = gene_end, end
    return True


@kernel
def _find_spacers(
    codes: np.ndarray,
    offsets: np.ndarray,
    strand: int,
    masks: np.ndarray,
    motif_lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    strands = np.zeros(len(offsets) - 1, np.int8)
    spans = np.zeros((len(strands), 2, 2), np.int32)
    hits = np.empty(_LANES, np.int64)
    for row in range(len(strands)):
        read = codes[offsets[row] : offsets[row + 1]]
        _search_motifs(read, masks, motif_lengths, hits)
        same = max(hits[0], hits[1], hits[6], hits[7]) >> _POSITION_BITS if strand >= 0 else 0
        other = max(hits[4], hits[5], hits[2], hits[3]) >> _POSITION_BITS if strand <= 0 else 0
        forward, backward = (hits[:4], hits[4:]) if same > other else (hits[4:], hits[:4])
        if (
            max(same, other) >= _SCORE_TO_ORIENT
            and same != other
            and _place_spacers(forward, backward, len(read), spans[row])
        ):
            strands[row] = 1 if same > other else -1
        else:
            spans[row, 0, 1] = len(read)
    return strands, spans
