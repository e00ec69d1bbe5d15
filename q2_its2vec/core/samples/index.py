"""The k-mers of consensus sequences' spacers, which tell what a read may be a copy of."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.samples.words import BASES, mirrored, scrambled, word_at

# A word of 16 bases holds a k-mer of 14 in its middle, which it still does when mirrored.
_WORD, _KMER = 16, 0x0FFFFFFFFFFFFFF0
# Each sweep looks up a share of a read's k-mers, from all along it, until the lead is clear.
_STRIDE, _SWEEPS, _CLEAR_LEAD = 7, 4, 4
# K-mers in longer chains than `_RARE` get sweeps only if the others give too few votes.
_RARE, _LONGEST_CHAIN, _ENOUGH_VOTES = 8, 64, 6
_NEXT, _OWNER, _PLACE, _CHECK = range(4)
# The place of a k-mer that a consensus holds twice, and so marks no diagonal.
_REPEATED = -1

# A ballot counts shared k-mers, and holds the first of them for each of a read's two parts.
VOTES, PLACES, DIAGONALS, BALLOT_SIZE = 0, 1, 3, 5
NO_PLACE = 1 << 30


class Index(NamedTuple):
    """Chains of k-mers, each with its first entry and its length in `heads`. Entry 0 is none."""

    heads: np.ndarray
    entries: np.ndarray
    used: np.ndarray

    @classmethod
    def with_room(cls, spans: np.ndarray, slots_per_kmer: float) -> Index:
        """An empty index that could take all these spacers."""
        kmers = int((spans[:, :, 1] - spans[:, :, 0]).sum()) + 1
        heads = np.zeros((1 << int(kmers * slots_per_kmer + 1024).bit_length(), 2), np.int32)
        return cls(heads, np.empty((kmers, 4), np.int32), np.ones(1, np.int64))


@inlined
def _kmer(read: np.ndarray, place: int, slots: int) -> tuple[int, int]:
    """A k-mer's slot and a hash to check, the same on both strands but for the hash's last bit."""
    # Bases 0 to 7 take the low halves of the bytes, and 8 to 15 the high halves.
    word = (word_at(read, place) & BASES | (word_at(read, place + 8) & BASES) << 4) & _KMER
    key = scrambled(scrambled(min(word, mirrored(word))))
    return key >> 36 & slots - 1, key >> 6 & 0x3FFFFFFE | (word > mirrored(word))


@in_place
def add_kmers(
    consensus: np.ndarray,
    spans: np.ndarray,
    owner: int,
    heads: np.ndarray,
    entries: np.ndarray,
    used: np.ndarray,
) -> None:
    """Enter a consensus in the index."""
    for spacer in range(2):
        first, end = spans[spacer, 0] - _WORD // 2, spans[spacer, 1] - _WORD // 2
        for place in range(max(first, 0), min(end, len(consensus) - _WORD + 1)):
            slot, check = _kmer(consensus, place, len(heads))
            head, new = heads[slot, 0], used[0]
            if head and entries[head, _OWNER] == owner and entries[head, _CHECK] >> 1 == check >> 1:
                entries[head, _PLACE] = _REPEATED
                continue
            entries[new, _NEXT], entries[new, _OWNER] = head, owner
            entries[new, _PLACE], entries[new, _CHECK] = place, check
            heads[slot, 0], heads[slot, 1], used[0] = new, heads[slot, 1] + 1, new + 1


@in_place
def count_votes(
    read: np.ndarray,
    gap: tuple[int, int],
    heads: np.ndarray,
    entries: np.ndarray,
    ballots: np.ndarray,
    named: np.ndarray,
) -> int:
    """Fill in the ballots, two for each consensus, and list in `named` those that have votes.

    Parts and diagonals are those of the read as turned to the consensus's strand.
    """
    count = leader = lead = second = 0
    for part, (first, end) in enumerate(((0, gap[0]), (gap[1], len(read)))):
        before = lead
        for sweep in range(2 * _SWEEPS):
            if lead - max(second, before) >= _CLEAR_LEAD:
                break
            if sweep == _SWEEPS and lead - before >= _ENOUGH_VOTES:
                break
            common, offset = sweep >= _SWEEPS, sweep % _SWEEPS * _STRIDE
            for start in range(first + offset, end - _WORD + 1, _SWEEPS * _STRIDE):
                slot, check = _kmer(read, start, len(heads))
                entry, length = heads[slot, 0], heads[slot, 1]
                for _ in range(min(length, _LONGEST_CHAIN) if (length > _RARE) == common else 0):
                    turned, place = entries[entry, _CHECK] ^ check, entries[entry, _PLACE]
                    target, entry = 2 * entries[entry, _OWNER] + turned, entries[entry, _NEXT]
                    if turned >> 1 or place == _REPEATED:
                        continue
                    if ballots[target, VOTES] == 0:
                        named[count], count = target, count + 1
                        ballots[target, PLACES] = ballots[target, PLACES + 1] = NO_PLACE
                    side, along = part ^ turned, len(read) - _WORD - start if turned else start
                    if place < ballots[target, PLACES + side]:
                        ballots[target, PLACES + side] = place
                        ballots[target, DIAGONALS + side] = along - place
                    ballots[target, VOTES] += 1
                    if ballots[target, VOTES] > lead:
                        second = second if target == leader else lead
                        leader, lead = target, lead + 1
                    else:
                        second = max(second, ballots[target, VOTES])
    return count
