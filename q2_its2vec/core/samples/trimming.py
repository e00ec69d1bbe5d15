"""Reads cut down to their ITS, which rids them of adapters, barcodes, primers and long flanks."""

import numpy as np
from numpy.typing import ArrayLike

from q2_its2vec.core.samples.reads import Reads
from q2_its2vec.core.step1_spacers.spacers import Spacers, find_spacers

# The bases of rRNA kept before and after ITS1, and ITS2: what the usual primers leave on a read.
_BEFORE, _AFTER = np.array([30, 70]), np.array([50, 30])


def spacers_of(reads: Reads, is_its: bool, strand: int = 0) -> Spacers:
    """Where the spacers lie. For another marker than ITS, the whole read is one."""
    sequences = reads.sequences()
    return find_spacers(sequences, strand) if is_its else Spacers.whole(sequences)


def extents(
    spans: np.ndarray, before: ArrayLike = 0, after: ArrayLike = 0
) -> tuple[np.ndarray, np.ndarray]:
    """From each read's first spacer to its last, with margins; without one, from 0 to 0."""
    present = spans[:, :, 1] > spans[:, :, 0]
    ends = np.add(spans[:, :, 1], after).max(axis=1, where=present, initial=0)
    starts = np.where(present, np.subtract(spans[:, :, 0], before), ends[:, None])
    return starts.min(axis=1).clip(0), ends


def bounded_ends(spans: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each read, at how many of its spacers' ends it goes on, up to four."""
    counts: np.ndarray = ((spans > 0) & (spans < lengths[:, None, None])).sum(axis=(1, 2))
    return counts


def trim(reads: Reads, is_its: bool) -> tuple[Reads, np.ndarray]:
    """The reads turned forward and cut, and their spacers' spans. Mere rRNA is left empty."""
    strands, spans, _ = spacers_of(reads, is_its)
    starts, ends = extents(spans, _BEFORE, _AFTER)
    turned, ends = strands < 0, np.minimum(ends, reads.lengths)
    firsts = np.where(turned, reads.ends - ends, reads.starts + starts)
    spans = (spans - starts[:, None, None]) * (np.diff(spans) > 0)
    return Reads(reads.calls, firsts, firsts + ends - starts).copy(turned), spans.astype(np.int32)
