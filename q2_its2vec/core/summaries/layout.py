"""Which stretch of a forward read is which gene or spacer."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.step1_spacers.gaps import next_gap
from q2_its2vec.core.step2_search.hits import Hits

SPACERS, R58 = ("ITS1", "ITS2"), "5.8S"
# What a read without rRNA is called unless its nearest reference tells.
NO_RRNA = "no rRNA found"


class Stretch(NamedTuple):
    """A named range of a read's bases."""

    name: str
    start: int
    end: int


def without_gaps(codes: np.ndarray, start: int, end: int) -> list[tuple[int, int]]:
    """The pieces that runs of N leave of a range."""
    pieces = []
    while start < end:
        stop, after = next_gap(codes, start, end)
        pieces += [(start, int(stop))] * (stop > start)
        start = int(after)
    return pieces


def layout(hits: Hits, read: int, matched: Iterable[Stretch]) -> list[Stretch]:
    """The read's stretches, end to end. Primers and adapters count with the gene beside them.

    Where no rRNA tells which spacer a piece is, the stretches that it `matched` in a reference do.
    """
    codes = hits.codes[hits.offsets[read] : hits.offsets[read + 1]]
    names = np.full(len(codes), "rRNA" if hits.has_motif[read] else NO_RRNA, object)
    (start1, end1), (_, end2) = spans = hits.spans[read]
    if hits.has_motif[read] and (end1 or end2):
        names[:] = R58
        names[:start1] = "18S"
        names[end2 or len(codes) :] = "28S"
        for name, (start, end) in zip(SPACERS, spans, strict=True):
            names[start:end] = name
    for name, start, end in matched:
        names[start:end] = name
    names[hits.second_copies[read] or len(codes) :] = "second copy"
    stretches, done = [], 0
    for start, end in [*without_gaps(codes, 0, len(codes)), (len(codes), len(codes))]:
        stretches += [Stretch("N", done, start)] * (start > done)
        for name, run in groupby(names[start:end]):
            stretches.append(Stretch(name, start, start := start + len(list(run))))
        done = end
    return stretches
