"""Reads whose two parts clearly match different taxa: chimeras, and concatemers of two templates.

A read is suspect if it has a second copy of 5.8S, or if it shares its nearest hit's k-mers at one
end and not at the other. The two parts of a suspect are then searched as reads of their own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined, kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step2_search.alignment import Targets
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.searcher import Searcher

_K = 8
_SHORTEST_PART = 50
# Nearer than this, one reference explains the whole read.
_LEAST_DISTANCE = 0.03
# How sharp the change in the share of k-mers must be, and how much less the poorer part must have.
# About one sound read in ten passes, of a sample with many new species.
_LEAST_CHANGE, _MOST_RATIO = 5.0, 0.3
# A part without rRNA that is farther from every reference may be junk, and no other template.
_CLEAR = 0.3
# One part must be nearer than chance ever is.
_RELATED = 0.25
# A part may be of any hit that lags by less.
_LAG, _LAG_PER_DISTANCE = 0.01, 0.3
# Two references must save this many edits over the best one, and more the farther they are: a new
# species' two spacers often resemble different relatives a little more.
_LEAST_GAIN, _LEAST_RELATIVE_GAIN = 10, 0.45
# A part that is unrelated to every reference saves no edits. But one organism's two spacers hardly
# ever differ by this much in their distance from the reference.
_LOPSIDED = 0.3
_NONE = -1


class Chimeras(NamedTuple):
    """The reads that are chimeras, and for each its breakpoint and its parts' common ancestor.

    `parts` has the hits of every first part, and then those of every second one.
    """

    reads: np.ndarray
    breakpoints: np.ndarray
    ancestors: np.ndarray
    parts: Hits


def find_chimeras(searcher: Searcher, hits: Hits) -> Chimeras:
    """Search the parts of each suspect read, and compare their hits."""
    breakpoints = _breakpoints(searcher.targets, hits, hits.nearest(hits.rows))
    reads = np.flatnonzero(breakpoints)
    starts, middles = np.zeros_like(breakpoints), breakpoints.copy()
    ancestors = np.full(len(breakpoints), _NONE, np.int32)
    while len(reads):
        parts = _search_parts(searcher, hits, reads, starts, middles)
        whole = np.where(hits.second_copies[reads] > 0, np.inf, _differences(hits)[reads])
        common = _common_ancestors(searcher.reference.membership, parts)
        ancestors[reads] = np.where(_two_explain_more(whole, parts), common, _NONE)
        # Where two copies of a concatemer agree, the second is compared with the third.
        further = parts.second_copies[len(reads) :] * (parts.strands[len(reads) :] > 0)
        further[ancestors[reads] != _NONE] = 0
        reads, further = reads[further > 0], further[further > 0]
        starts[reads], middles[reads] = middles[reads], middles[reads] + further
    reads = np.flatnonzero(ancestors != _NONE)
    parts = _search_parts(searcher, hits, reads, starts, middles)
    return Chimeras(reads, middles[reads], ancestors[reads], parts)


def _search_parts(
    searcher: Searcher, hits: Hits, reads: np.ndarray, starts: np.ndarray, middles: np.ndarray
) -> Hits:
    origins, ends = hits.offsets[reads], hits.offsets[reads + 1]
    starts, middles = origins + starts[reads], origins + middles[reads]
    pieces = Sequences.from_spans(hits.codes, np.r_[starts, middles], np.r_[middles, ends])
    left_out = np.tile(hits.left_out[reads], (2, 1))
    return searcher.search(locate(pieces, 0, searcher.reference), left_out)


def _two_explain_more(whole: np.ndarray, parts: Hits) -> np.ndarray:
    """Whether each pair of parts is enough nearer to its hits than the whole read is to its own."""
    bases = np.diff(parts.spans).sum(axis=(1, 2)).reshape(2, -1).clip(1)
    apart = _differences(parts).reshape(2, -1)
    nearer, gain = apart.min(axis=0), ((whole - apart) * bases).sum(axis=0)
    least = np.maximum(_LEAST_GAIN, _LEAST_RELATIVE_GAIN * nearer * bases.sum(axis=0))
    lopsided = (apart.max(axis=0) - nearer >= _LOPSIDED) & (whole - nearer >= _LOPSIDED / 2)
    explains: np.ndarray = (nearer <= _RELATED) & ((gain >= least) | lopsided)
    return explains


def _differences(hits: Hits) -> np.ndarray:
    """The least share of each read that differs from a hit, with unaligned bases as unrelated."""
    shares: np.ndarray = (1 - hits.identities) * hits.covered + FAR * (1 - hits.covered)
    return shares.min(axis=1)


@kernel
def _breakpoints(targets: Targets, hits: Hits, nearest: np.ndarray) -> np.ndarray:
    """Where each suspect read changes its template; 0 for the others."""
    breakpoints, holders = hits.second_copies.copy(), np.full(4**_K, -1, np.int32)
    for read, row in enumerate(nearest):
        if breakpoints[read] or row < 0 or hits.distances[read].min() < _LEAST_DISTANCE:
            continue
        for kmer in _kmers(targets.codes, targets.windows[row])[0]:
            holders[kmer] = read
        codes = hits.codes[hits.offsets[read] : hits.offsets[read + 1]]
        kmers, places = _kmers(codes, hits.spans[read])
        total = shared = 0
        for kmer in kmers:
            total += holders[kmer] == read
        best = 0.0
        for left in range(1, len(kmers) - _SHORTEST_PART + _K):
            shared += holders[kmers[left - 1]] == read
            right = len(kmers) - left
            high, low = (
                max(shared / left, (total - shared) / right),
                min(shared / left, (total - shared) / right),
            )
            # The usual statistic for one change in a mean.
            change = (high - low) ** 2 * left * right / len(kmers)
            if left > _SHORTEST_PART - _K and change > best:
                best, is_suspect = change, change >= _LEAST_CHANGE and low <= _MOST_RATIO * high
                breakpoints[read] = is_suspect * ((places[left - 1] + places[left] - _K) // 2)
    return breakpoints


@kernel
def _kmers(codes: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unambiguous k-mers of two spans, and where each ends."""
    size = spans[0, 1] - spans[0, 0] + spans[1, 1] - spans[1, 0]
    kmers, ends, count = np.empty(size, np.int32), np.empty(size, np.int64), 0
    for start, end in spans:
        kmer = run = 0
        for place in range(start, end):
            run = run + 1 if codes[place] < 4 else 0
            kmer = (kmer << 2 | codes[place] & 3) & (4**_K - 1)
            kmers[count], ends[count] = kmer, place + 1
            count += run >= _K
    return kmers[:count], ends[:count]


@kernel
def _common_ancestors(members: Membership, parts: Hits) -> np.ndarray:
    """For each pair of parts, the deepest taxon that both may be of; none unless they disagree."""
    count = len(parts.rows) // 2
    ancestors = np.full(count, _NONE, np.int32)
    for first in range(count):
        second, deepest, disagree, agree = first + count, 0, False, False
        for one in _best_hits(parts, first):
            for other in _best_hits(parts, second):
                labels = parts.labels[first, one], parts.labels[second, other]
                common = _common_ancestor(members, labels[0], labels[1])
                if common not in labels:
                    disagree = True
                elif members.ranks[common] < members.genus:
                    # A reference named only to phylum, say, may be of either part's taxon.
                    agree |= parts.rows[first, one] == parts.rows[second, other]
                    continue
                else:
                    agree = True
                deepest = common if members.ranks[common] > members.ranks[deepest] else deepest
        if disagree and not agree:
            ancestors[first] = deepest
    return ancestors


@inlined
def _best_hits(parts: Hits, part: int) -> np.ndarray:
    nearest = parts.distances[part].min()
    is_its = nearest <= _CLEAR or parts.has_motif[part]
    limit = min(nearest + _LAG + _LAG_PER_DISTANCE * nearest, FAR) if is_its else 0
    return np.flatnonzero(parts.distances[part] < limit)


@inlined
def _common_ancestor(members: Membership, one: int, other: int) -> int:
    while one != other:
        one, other = min(one, other), members.parents[max(one, other)]
    return one
