"""Reads cut down to their ITS, which rids them of adapters, barcodes, primers and long flanks."""

import numpy as np

from q2_its2vec.core.samples.reads import Reads
from q2_its2vec.core.step1_spacers.spacers import Spacers, find_spacers

# The bases of rRNA kept before and after ITS1, and ITS2: what the usual primers leave on a read.
_BEFORE, _AFTER = np.array([30, 70]), np.array([50, 30])


def spacers_of(reads: Reads, is_its: bool, strand: int = 0) -> Spacers:
    """Where the spacers lie. For another marker than ITS, the whole read is one."""
    sequences = reads.sequences()
    return find_spacers(sequences, strand) if is_its else Spacers.whole(sequences)


def trim(reads: Reads, is_its: bool) -> tuple[Reads, np.ndarray]:
    """The reads turned forward and cut, and their spacers' spans. Mere rRNA is left empty."""
    strands, spans, _ = spacers_of(reads, is_its)
    present, lengths = spans[:, :, 1] > spans[:, :, 0], reads.lengths
    ends = np.minimum((spans[:, :, 1] + _AFTER).max(axis=1, where=present, initial=0), lengths)
    starts = np.where(present, spans[:, :, 0] - _BEFORE, ends[:, None]).min(axis=1).clip(0)
    turned = strands < 0
    firsts = np.where(turned, reads.ends - ends, reads.starts + starts)
    spans = (spans - starts[:, None, None]) * present[:, :, None]
    return Reads(reads.calls, firsts, firsts + ends - starts).copy(turned), spans.astype(np.int32)
