"""From FASTQ's letters and quality characters to calls."""

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.limits import MAX_SEQUENCE_LENGTH
from q2_its2vec.core.samples.reads import PADDING, TOP_LEVEL, N, Reads
from q2_its2vec.core.sequences.batch import ALPHABET
from q2_its2vec.core.sequences.fastq import BASES, QUALITIES, Block

_LOWEST, _HIGHEST = ord("!"), ord("~")
# Below this level, a call is about as often wrong as right, and is taken for N.
_LEAST_LEVEL = 2
_G = 4
# Two-colour sequencers read no signal as G, with high quality.
_POLY_G = 20

_IS_LETTER = np.isin(np.arange(256), list(f"{ALPHABET}{ALPHABET.lower()}Uu.".encode()))


class Encoder:
    """Encodes blocks, and learns from their qualities whether it has the right zero for them."""

    def __init__(self, zero: int = _LOWEST) -> None:
        self.zero, self._lowest, self._highest = zero, _HIGHEST, _LOWEST

    def __call__(self, block: Block) -> Reads:
        """The block's reads, with any tails of G masked. A stray giant is cut to the limit."""
        starts, ends = block.lines[:, BASES].T
        reads = Reads.packed(np.empty((ends - starts).sum() + PADDING, np.uint8), ends - starts)
        ranges = np.empty((reads.size, 3), np.uint8)
        _encode(block.text, block.lines, self.zero, *reads, ranges)
        unusual, lowest, highest = ranges.T
        for record in np.flatnonzero(unusual):
            if not _IS_LETTER[block.text[starts[record] : ends[record]]].all():
                raise block.error(record, "holds characters that are not IUPAC bases")
        for record in np.flatnonzero((lowest < _LOWEST) | (highest > _HIGHEST))[:1]:
            raise block.error(record, "holds characters that are not qualities")
        self._lowest = int(lowest.min(initial=self._lowest))
        self._highest = int(highest.max(initial=self._highest))
        return reads._replace(ends=np.minimum(reads.ends, reads.starts + MAX_SEQUENCE_LENGTH))

    @property
    def likely_zero(self) -> int:
        """The character that stands for quality 0, going by all the qualities seen."""
        if self._lowest >= ord("@") and ord("S") < self._highest <= ord("j"):
            return ord("@")
        # One low value throughout is a placeholder. Taken for Q30, it lets the reads show better.
        if self._lowest == self._highest <= _LOWEST + 10:
            return self._lowest - 30
        return _LOWEST


@in_place
def _encode(
    text: np.ndarray,
    lines: np.ndarray,
    zero: int,
    calls: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    ranges: np.ndarray,
) -> None:
    for row in range(len(lines)):
        letters = text[lines[row, BASES, 0] : lines[row, BASES, 1]]
        qualities, read = text[lines[row, QUALITIES, 0] :], calls[starts[row] :]
        unusual, lowest, highest = np.uint8(0), np.uint8(_HIGHEST), np.uint8(0)
        # Comparisons in place of tables, and narrow integers, let this loop be vectorised.
        for place in range(len(letters)):
            letter, quality = np.uint8(letters[place] & 0xDF), qualities[place]
            base = np.uint8(
                (letter == 65) | (letter == 67) << 1 | (letter == 71) << 2 | (letter == 84) << 3
            ) | np.uint8((letter == 85) << 3)
            phred = max(np.int16(np.int16(quality) - np.int16(zero)), np.int16(0))
            level = min(np.uint8(np.uint16(phred * 85 + 128) >> 8), np.uint8(TOP_LEVEL))
            read[place] = level << 4 | base if base != 0 and level >= _LEAST_LEVEL else N
            unusual = max(unusual, np.uint8(base == 0 and letter != 78))
            lowest, highest = min(lowest, quality), max(highest, quality)
        ranges[row, 0], ranges[row, 1], ranges[row, 2] = unusual, lowest, highest
        end = len(letters)
        while end and read[end - 1] & _G:
            end -= 1
        if len(letters) - end >= _POLY_G:
            for place in range(end, len(letters)):
                read[place] = N
