"""Which consensus a read is a copy of: k-mers propose, and alignment and qualities decide."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.limits import MAX_SEQUENCE_LENGTH
from q2_its2vec.core.samples.reads import PADDING, N, Reads, reverse_complement
from q2_its2vec.core.samples.wavefront import DELETION, SUBSTITUTION, align, workspace
from q2_its2vec.core.samples.words import BASES, mirrored, scrambled, word_at

# A word of 16 bases holds a k-mer of 14 in its middle, which it still does when mirrored.
_WORD, _KMER = 16, 0x0FFFFFFFFFFFFFF0
_STRIDE = 7
_LONGEST_CHAIN = 64
# An error beside a difference hides this many votes. So many rivals at most are aligned.
_VOTES_IN_DOUBT, _RIVALS = 2, 6
# A read is no copy if its edits are e ** 4 times likelier from a sequence 1% away.
_DIVERGENCE, _MOST_LOG_ODDS = 0.01, 4.0
# Lest a consensus win by ending before a difference.
_REWARD_PER_BASE = 0.3
# Bases of a read beyond the ends of a consensus, as a share, from which it is a longer amplicon.
_MOST_OVERHANG = 0.15
_RATES = 0.5 ** np.arange(16)
_NEXT, _OWNER, _PLACE, _CHECK = range(4)
# The place of a k-mer that a consensus holds twice, and so marks no diagonal.
_REPEATED = -1

MATCH = np.dtype(
    [("owner", "i4"), ("diagonal", "i4"), ("edits", "i2"), ("turned", "?"), ("is_copy", "?")],
    align=True,
)


class Index(NamedTuple):
    """Chains of the spacers' k-mers. `used` holds the count of entries; entry 0 ends a chain."""

    heads: np.ndarray
    entries: np.ndarray
    used: np.ndarray

    @classmethod
    def with_room(cls, spans: np.ndarray, slots_per_kmer: float) -> Index:
        """An empty index that could take all these spacers."""
        kmers = int((spans[:, :, 1] - spans[:, :, 0]).sum()) + 1
        heads = np.zeros(1 << int(kmers * slots_per_kmer + 1024).bit_length(), np.int32)
        return cls(heads, np.empty((kmers, 4), np.int32), np.ones(1, np.int64))


class Matcher:
    """Matches reads to consensus sequences, whose sizes are the prior."""

    def __init__(self, consensus: Reads, spans: np.ndarray, sizes: np.ndarray) -> None:
        self._consensus, self._priors = consensus, np.log(sizes)
        self._index = Index.with_room(spans, 2)
        # The largest come last, which puts them first in their chains.
        for owner in np.argsort(sizes, kind="stable").tolist():
            _add(consensus.row(owner), spans[owner], owner, *self._index)

    def match(self, reads: Reads, unstated: float, trimmed: bool) -> np.ndarray:
        """Each read's `MATCH`, given the error rate that its qualities leave unstated."""
        matches, no_seeds = np.zeros(reads.size, MATCH), np.zeros((0, 2, 2), np.int32)
        _match(
            reads, self._consensus, self._priors, self._index, no_seeds, unstated, trimmed, matches
        )
        return matches


def match_greedily(reads: Reads, spans: np.ndarray, unstated: float) -> np.ndarray:
    """Match each read to an earlier one, or else make it a seed, which owns itself."""
    matches, index = np.zeros(reads.size, MATCH), Index.with_room(spans, 1 / 4)
    _match(reads, reads, np.zeros(reads.size), index, spans, unstated, True, matches)
    return matches


@inlined
def _kmer(read: np.ndarray, place: int, slots: int) -> tuple[int, int]:
    """A k-mer's slot and a hash to check, the same on both strands but for the hash's last bit."""
    # Bases 0 to 7 take the low halves of the bytes, and 8 to 15 the high halves.
    word = (word_at(read, place) & BASES | (word_at(read, place + 8) & BASES) << 4) & _KMER
    key = scrambled(scrambled(min(word, mirrored(word))))
    return key >> 36 & slots - 1, key >> 6 & 0x3FFFFFFE | (word > mirrored(word))


@kernel
def _add(
    consensus: np.ndarray,
    spans: np.ndarray,
    owner: int,
    heads: np.ndarray,
    entries: np.ndarray,
    used: np.ndarray,
) -> None:
    for spacer in range(2):
        first, end = spans[spacer, 0] - _WORD // 2, spans[spacer, 1] - _WORD // 2
        for place in range(max(first, 0), min(end, len(consensus) - _WORD + 1)):
            slot, check = _kmer(consensus, place, len(heads))
            head, new = heads[slot], used[0]
            if head and entries[head, _OWNER] == owner and entries[head, _CHECK] >> 1 == check >> 1:
                entries[head, _PLACE] = _REPEATED
                continue
            entries[new, _NEXT], entries[new, _OWNER] = head, owner
            entries[new, _PLACE], entries[new, _CHECK] = place, check
            heads[slot], used[0] = new, new + 1


@kernel
def _vote(
    read: np.ndarray, heads: np.ndarray, entries: np.ndarray, ballot: np.ndarray, named: np.ndarray
) -> int:
    """Count the k-mers that each strand of each consensus shares, and list those that have any.

    A row of the ballot has the votes, and the place and diagonal of the consensus's first k-mer.
    """
    count = 0
    for start in range(0, len(read) - _WORD + 1, _STRIDE):
        slot, check = _kmer(read, start, len(heads))
        entry, steps = heads[slot], 0
        while entry and steps < _LONGEST_CHAIN:
            turned, place = entries[entry, _CHECK] ^ check, entries[entry, _PLACE]
            if turned >> 1 == 0 and place != _REPEATED:
                target = 2 * entries[entry, _OWNER] + turned
                named[count] = target
                count += ballot[target, 0] == 0
                if ballot[target, 0] == 0 or place < ballot[target, 1]:
                    ballot[target, 1] = place
                    ballot[target, 2] = (len(read) - _WORD - start if turned else start) - place
                ballot[target, 0] += 1
            entry, steps = entries[entry, _NEXT], steps + 1
    return count


@kernel
def _weigh(
    read: np.ndarray, consensus: np.ndarray, path: np.ndarray, edits: int, unstated: float
) -> tuple[float, float]:
    """The edits' cost if they are errors, and the log odds that some of them are not."""
    cost = log_odds = 0.0
    for edit in range(1, edits + 1):
        place, start, kind = path[edit, 0], path[edit, 1], path[edit, 2]
        call, own, run = read[start], consensus[place], 1
        if kind != SUBSTITUTION:
            # An indel lies at the end of its homopolymer, and could be anywhere in it.
            base = (own if kind == DELETION else call) & N
            while run <= min(place, start):
                call, own = min(call, read[start - run]), min(own, consensus[place - run])
                if read[start - run] & N != base:
                    break
                run += 1
        rate = min(run * (_RATES[call >> 4] + _RATES[own >> 4] + unstated), 1.0)
        cost -= math.log(rate / 3)
        log_odds += math.log(1 + _DIVERGENCE / rate)
    return cost, log_odds


@kernel
def _match(
    reads: Reads,
    targets: Reads,
    priors: np.ndarray,
    index: Index,
    seed_spans: np.ndarray,
    unstated: float,
    trimmed: bool,
    matches: np.ndarray,
) -> None:
    heads, entries, used = index
    ballot, named = (
        np.zeros((2 * len(priors), 3), np.int32),
        np.empty(2 * len(priors) + 1, np.int32),
    )
    fronts, path = workspace()
    other_strand = np.empty(MAX_SEQUENCE_LENGTH * 2 + 2 * PADDING, np.uint8)
    for row in range(len(matches)):
        given, match = reads.calls[reads.starts[row] : reads.ends[row]], matches[row]
        count = _vote(given, heads, entries, ballot, named)
        match.owner, least_cost, least_votes, is_turned = -1, np.inf, 1, False
        for _ in range(min(count, _RIVALS)):
            target = named[0]
            for place in range(1, count):
                if ballot[named[place], 0] > ballot[target, 0]:
                    target = named[place]
            if ballot[target, 0] < least_votes:
                break
            least_votes = max(least_votes, ballot[target, 0] - _VOTES_IN_DOUBT)
            ballot[target, 0], owner, read = 0, target >> 1, given
            if target & 1:
                if not is_turned:
                    reverse_complement(given, other_strand)
                read, is_turned = other_strand[: len(given)], True
            consensus = targets.calls[targets.starts[owner] : targets.ends[owner]]
            slack = 2 + ballot[target, 1] // 12
            edits = align(read, consensus, np.int64(ballot[target, 2]), slack, fronts, path)
            overlap = path[edits + 1, 1] - path[0, 1]
            if edits < 0 or 2 * overlap < len(consensus):
                continue
            cost, log_odds = _weigh(read, consensus, path, edits, unstated)
            cost -= priors[owner] + _REWARD_PER_BASE * overlap
            if cost < least_cost:
                least_cost, match.owner, match.turned = cost, owner, target & 1
                match.diagonal, match.edits = path[0, 1] - path[0, 0], edits
                match.is_copy = log_odds - _DIVERGENCE * overlap < _MOST_LOG_ODDS and not (
                    trimmed and overlap < (1 - _MOST_OVERHANG) * len(read)
                )
        for place in range(count):
            ballot[named[place], 0] = 0
        if len(seed_spans) and not match.is_copy:
            match.owner, match.turned, match.diagonal, match.edits = row, False, 0, 0
            match.is_copy = True
            _add(given, seed_spans[row], row, heads, entries, used)
