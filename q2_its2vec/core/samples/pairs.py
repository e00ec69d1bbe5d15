"""One read from two mates: merged where they overlap, and else joined by a gap of N."""

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.samples.reads import GAP, PADDING, TOP_LEVEL, N, Reads
from q2_its2vec.core.samples.words import BASES, scrambled, word_at
from q2_its2vec.core.sequences.fastq import HEADER, Block

# A match scores two bits and a mismatch loses its level, so this takes twelve sure bases.
_LEAST_SCORE = 24
_SLOT_BITS, _STRIDE = 11, 3


def check_mates(first: Block, second: Block) -> None:
    """Refuse records whose IDs differ, but for an ending such as /1 and /2."""
    record = _first_stranger(first.text, first.lines, second.text, second.lines)
    if record >= 0:
        raise first.error(
            record, f"has another ID than its mate in {second.file}: the files are out of step"
        )


def join_mates(first: Reads, second: Reads) -> tuple[Reads, int]:
    """The joined reads, and how many of them overlapped. Read-through adapters fall away."""
    room = first.lengths + second.lengths + GAP
    joined = Reads.packed(np.empty(room.sum() + PADDING, np.uint8), room)
    places = np.zeros(1 << _SLOT_BITS, np.int32)
    return joined, _join(first, second.copy(turn=True), places, joined)


@in_place
def _first_stranger(
    text: np.ndarray, lines: np.ndarray, other: np.ndarray, other_lines: np.ndarray
) -> int:
    for record in range(len(lines)):
        one, two = text[lines[record, HEADER, 0] :], other[other_lines[record, HEADER, 0] :]
        place = 1
        while one[place] == two[place] and one[place] > 32:
            place += 1
        if 48 < one[place] < two[place] < 53 and not 48 <= one[place - 1] <= 57:
            place += 1
        if one[place] > 32 or two[place] > 32:
            return record
    return -1


@in_place
def _join(reads: Reads, mates: Reads, places: np.ndarray, joined: Reads) -> int:
    merged = 0
    for row in range(len(reads.starts)):
        read = reads.calls[reads.starts[row] : reads.ends[row]]
        mate = mates.calls[mates.starts[row] : mates.ends[row]]
        shift, out = _best_shift(read, mate, places), joined.calls[joined.starts[row] :]
        merged += shift < len(read)
        for place in range(len(read)):
            out[place] = read[place]
        for place in range(len(read), len(read) + GAP + len(mate)):
            out[place] = N
        mate, out = mate[max(-shift, 0) :], out[max(shift, 0) :]
        for place in range(len(mate)):
            out[place] = _combined(out[place], mate[place])
        joined.ends[row] = joined.starts[row] + max(shift, 0) + len(mate)
    return merged


@inlined
def _combined(one: int, other: int) -> int:
    """The surer of two calls, made surer or less sure by the other."""
    high, low = max(one, other), min(one, other)
    doubt = np.uint8(low & 0xF0)
    if one & other & N:
        return int(high + min(doubt, np.uint8((TOP_LEVEL << 4) - (high & 0xF0))))
    return int(high - doubt if np.uint8(high - doubt) >> 4 else N)


@in_place
def _best_shift(read: np.ndarray, mate: np.ndarray, places: np.ndarray) -> int:
    """Where in the read its turned mate begins; beyond a gap, if they do not overlap."""
    for place in range(len(read) - 7):
        places[_slot(word_at(read, place) & BASES)] = place
    best, best_score, tried = len(read) + GAP, _LEAST_SCORE - 1, len(read)
    for start in range(0, len(mate) - 7, _STRIDE):
        word = word_at(mate, start) & BASES
        place = places[_slot(word)]
        shift = place - start
        # A slot may still hold a place of an earlier read, whose word is then not found there.
        if shift in (best, tried) or place > len(read) - 8 or word_at(read, place) & BASES != word:
            continue
        one, other, tried = read[max(shift, 0) :], mate[max(-shift, 0) :], shift
        called = score = np.int32(0)
        for column in range(min(len(one), len(other))):
            level = np.int32(min(one[column], other[column]) >> 4)
            called = np.int32(called + (level > 0))
            gain = np.int32(2 * (level > 0) if one[column] & other[column] & N else -level)
            score = np.int32(score + gain)
        if score > best_score and score >= called:
            best, best_score = shift, int(score)
    return best


@inlined
def _slot(word: int) -> int:
    return np.uint64(scrambled(word)) >> np.uint64(64 - _SLOT_BITS)  # type: ignore[return-value]
