"""Which consensus a read is a copy of: k-mers propose, and alignment and qualities decide.

The two parts of a read with a gap, such as mates that do not overlap, are aligned each by itself.
"""

import math
from typing import Any

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.samples.index import (
    BALLOT_SIZE,
    DIAGONALS,
    NO_PLACE,
    PLACES,
    VOTES,
    Index,
    add_kmers,
    count_votes,
)
from q2_its2vec.core.samples.reads import N, Reads, find_gap, on_strand
from q2_its2vec.core.samples.wavefront import DELETION, SUBSTITUTION, align, workspace

# An error beside a difference hides this many votes. So many rivals at most are aligned.
_VOTES_IN_DOUBT, _RIVALS = 2, 6
# A rival is given up when it has this many more edits than the best so far.
_EDITS_IN_DOUBT = 4
# A read is no copy if its edits are e ** 4 times likelier from a sequence 1% away.
_DIVERGENCE, _MOST_LOG_ODDS = 0.01, 4.0
_RATES = 0.5 ** np.arange(16)
# Lest a consensus win by ending before a difference, or by having N there.
_REWARD_PER_BASE = 0.5
# A read that fits a fragment and the whole goes to the whole, unless that is much rarer.
_PRIOR_PER_BASE = 0.02
# A shorter overlap must cover half of the consensus.
_ENOUGH_OVERLAP = 45
# A trimmed read with a larger share beyond the ends of a consensus is a longer amplicon.
_MOST_OVERHANG = 0.15
# A part that shares no k-mer may be mere rRNA, up to this length.
_LONGEST_FLANK = 100

# The diagonals are those at the start of each part of the read, or `NO_PLACE`.
MATCH = np.dtype(
    [("owner", "i4"), ("diagonals", "i4", 2), ("edits", "i2"), ("turned", "?"), ("is_copy", "?")]
)


class Matcher:
    """Matches reads to consensus sequences. `unstated` is the error rate beyond the qualities'."""

    def __init__(
        self, consensus: Reads, spans: np.ndarray, sizes: np.ndarray, unstated: float
    ) -> None:
        priors = np.log(sizes) + _PRIOR_PER_BASE * consensus.called()
        index = Index.with_room(spans, 2)
        # The likeliest come last, which puts them first in their chains.
        for owner in np.argsort(priors, kind="stable").tolist():
            add_kmers(consensus.row(owner), spans[owner], owner, *index)
        self._targets = consensus, priors, index, spans[:0], unstated

    def match(self, reads: Reads, trimmed: bool) -> np.ndarray:
        """Each read's `MATCH`."""
        return _matches(reads, *self._targets, trimmed)


def match_greedily(reads: Reads, spans: np.ndarray, unstated: float) -> np.ndarray:
    """Match each read to an earlier one, or else make it a seed, which owns itself."""
    index = Index.with_room(spans, 1 / 2)
    return _matches(reads, reads, np.zeros(reads.size), index, spans, unstated, True)


def _matches(reads: Reads, targets: Reads, *terms: Any) -> np.ndarray:
    matches, ballots = (
        np.zeros(reads.size, MATCH),
        np.zeros((2 * targets.size, BALLOT_SIZE), np.int32),
    )
    room = ballots, np.empty(len(ballots), np.int32), reads.room_for_one(), *workspace()
    _match(reads, targets, *terms, room, matches)  # type: ignore[call-arg]
    return matches


@in_place
def _weigh(
    read: np.ndarray, consensus: np.ndarray, path: np.ndarray, edits: int, unstated: float
) -> tuple[float, float]:
    """An alignment's cost if its edits are errors, and the log odds that some of them are not."""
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
    called = np.int32(0)
    for call in consensus[path[0, 0] : path[edits + 1, 0]]:
        called = np.int32(called + (call != N))
    return cost - _REWARD_PER_BASE * int(called), log_odds - _DIVERGENCE * int(called)


@in_place
def _compare(
    read: np.ndarray,
    gap: tuple[int, int],
    consensus: np.ndarray,
    ballot: np.ndarray,
    most_edits: int,
    unstated: float,
    trimmed: bool,
    fronts: np.ndarray,
    path: np.ndarray,
) -> tuple[float, int, bool]:
    """The match's cost, its edits and whether the read is a copy. It updates the diagonals."""
    cost = log_odds = 0.0
    total = overlap = overhang = unplaced = 0
    for part, (first, end) in enumerate(((0, gap[0]), (gap[1], len(read)))):
        place, diagonal = ballot[PLACES + part], ballot[DIAGONALS + part] - first
        if place == NO_PLACE:
            ballot[DIAGONALS + part], unplaced = NO_PLACE, end - first
            continue
        slack = 2 + min(place, place + diagonal) // 12
        edits = align(read[first:end], consensus, diagonal, slack, most_edits - total, fronts, path)
        if edits < 0:
            return np.inf, 0, False
        own_cost, own_odds = _weigh(read[first:end], consensus, path, edits, unstated)
        cost, log_odds, total = cost + own_cost, log_odds + own_odds, total + edits
        aligned = path[edits + 1, 1] - path[0, 1]
        overlap, overhang = overlap + aligned, overhang + end - first - aligned
        ballot[DIAGONALS + part] = path[0, 1] - path[0, 0]
    fits = unplaced <= _LONGEST_FLANK and not (trimmed and overhang > _MOST_OVERHANG * len(read))
    if not fits or overlap < min(_ENOUGH_OVERLAP, len(consensus) // 2):
        return np.inf, 0, False
    return cost, total, log_odds < _MOST_LOG_ODDS


@in_place
def _match(
    reads: Reads,
    targets: Reads,
    priors: np.ndarray,
    index: Index,
    seed_spans: np.ndarray,
    unstated: float,
    trimmed: bool,
    room: tuple[np.ndarray, ...],
    matches: np.ndarray,
) -> None:
    heads, entries, used = index
    ballots, named, other_strand, fronts, path = room
    for row in range(len(matches)):
        given, match = reads.calls[reads.starts[row] : reads.ends[row]], matches[row]
        gap = find_gap(given)
        count = count_votes(given, gap, heads, entries, ballots, named)
        match.owner, least_cost, least_votes, most_edits = -1, np.inf, 1, len(fronts) - 1
        for _ in range(min(count, _RIVALS)):
            target = named[0]
            for place in range(1, count):
                if ballots[named[place], VOTES] > ballots[target, VOTES]:
                    target = named[place]
            ballot, owner, turned = ballots[target], target >> 1, target & 1
            if ballot[VOTES] < least_votes:
                break
            read, its_gap = on_strand(given, gap, turned, other_strand)
            consensus = targets.calls[targets.starts[owner] : targets.ends[owner]]
            cost, edits, is_copy = _compare(
                read, its_gap, consensus, ballot, most_edits, unstated, trimmed, fronts, path
            )
            if cost - priors[owner] < least_cost:
                least_cost, most_edits = cost - priors[owner], edits + _EDITS_IN_DOUBT
                match.owner, match.turned = owner, turned
                match.edits, match.is_copy = edits, is_copy
                match.diagonals[0], match.diagonals[1] = ballot[DIAGONALS], ballot[DIAGONALS + 1]
            least_votes, ballot[VOTES] = max(least_votes, ballot[VOTES] - _VOTES_IN_DOUBT), 0
        for place in range(count):
            ballots[named[place], VOTES] = 0
        if len(seed_spans) and not match.is_copy:
            match.owner, match.turned, match.edits, match.is_copy = row, False, 0, True
            match.diagonals[0], match.diagonals[1] = 0, -gap[1]
            add_kmers(given, seed_spans[row], row, heads, entries, used)
