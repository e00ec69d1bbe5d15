"""Reads whose two parts clearly match different taxa: chimeras, and concatemers of two templates.

The two parts of a suspect read are searched as reads of their own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.breakpoints import suspect_breakpoints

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
# Enough of 18S or 28S for a part to be oriented by.
_FLANK = 30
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
    breakpoints = suspect_breakpoints(searcher.targets, hits)
    wholes = np.where(hits.second_copies > 0, np.inf, _differences(hits))
    # Parts cannot save more edits than the whole read has.
    edits = wholes * np.diff(hits.spans).sum(axis=(1, 2)).clip(1)
    reads = np.flatnonzero((breakpoints > 0) & (edits >= _LEAST_GAIN))
    (starts, ends), middles = _extents(hits), breakpoints.copy()
    ancestors = np.full(len(breakpoints), _NONE, np.int32)
    while len(reads):
        parts = _search_parts(searcher, hits, reads, starts, middles, ends)
        common = _common_ancestors(searcher.reference.membership, parts)
        ancestors[reads] = np.where(_two_explain_more(wholes[reads], parts), common, _NONE)
        # Where two copies of a concatemer agree, the second is compared with the third.
        further = parts.second_copies[len(reads) :] * (parts.strands[len(reads) :] > 0)
        further[ancestors[reads] != _NONE] = 0
        reads, further = reads[further > 0], further[further > 0]
        starts[reads], middles[reads] = middles[reads], middles[reads] + further
    reads = np.flatnonzero(ancestors != _NONE)
    parts = _search_parts(searcher, hits, reads, starts, middles, ends)
    return Chimeras(reads, middles[reads], ancestors[reads], parts)


def _extents(hits: Hits) -> tuple[np.ndarray, np.ndarray]:
    """Each read's spacers with a little of their flanks; all of a concatemer."""
    spans, lengths = hits.spans, np.diff(hits.offsets)
    first = np.where(spans[:, 0, 1] > 0, spans[:, 0, 0], 0) - _FLANK
    last = np.where(spans[:, 1, 1] > 0, spans[:, 1, 1], lengths) + _FLANK
    is_single = hits.second_copies == 0
    return first.clip(0) * is_single, np.where(is_single, np.minimum(last, lengths), lengths)


def _search_parts(
    searcher: Searcher,
    hits: Hits,
    reads: np.ndarray,
    starts: np.ndarray,
    middles: np.ndarray,
    ends: np.ndarray,
) -> Hits:
    starts, middles, ends = (hits.offsets[reads] + each[reads] for each in (starts, middles, ends))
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


def _common_ancestors(members: Membership, parts: Hits) -> np.ndarray:
    """For each pair of parts, the deepest taxon that both may be of; none unless they disagree."""
    nearest = parts.distances.min(axis=1).astype(float)
    is_its = (nearest <= _CLEAR) | parts.has_motif
    limits = np.minimum(nearest + _LAG + _LAG_PER_DISTANCE * nearest, FAR) * is_its
    labels = np.where(parts.distances < limits[:, None], parts.labels, _NONE)
    ancestors = np.empty(len(labels) // 2, np.int32)
    _compare_parts(members.parents, members.ranks, members.genus, parts.rows, labels, ancestors)
    return ancestors


@in_place
def _compare_parts(
    parents: np.ndarray,
    ranks: np.ndarray,
    genus: int,
    rows: np.ndarray,
    labels: np.ndarray,
    ancestors: np.ndarray,
) -> None:
    for first in range(len(ancestors)):
        second, deepest, disagree, agree = first + len(ancestors), 0, False, False
        for one, label in enumerate(labels[first]):
            for other in range(labels.shape[1] * (label != _NONE)):
                if labels[second, other] == _NONE:
                    continue
                common = _common_ancestor(parents, label, labels[second, other])
                if common != label and common != labels[second, other]:
                    disagree = True
                elif ranks[common] < genus:
                    # A reference named only to phylum, say, may be of either part's taxon.
                    agree |= rows[first, one] == rows[second, other]
                    continue
                else:
                    agree = True
                deepest = common if ranks[common] > ranks[deepest] else deepest
        ancestors[first] = deepest if disagree and not agree else _NONE


@inlined
def _common_ancestor(parents: np.ndarray, one: int, other: int) -> int:
    while one != other:
        one, other = min(one, other), parents[max(one, other)]
    return one
