"""A whole sample as consensus sequences with counts, in rounds that each fit in memory.

A round groups a random batch of the reads that are left. Its large groups then claim their copies
among all the others, which leaves the rarer sequences to the next round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.limits import SHORTEST_READ
from q2_its2vec.core.samples.grouping import SOUND, Grouper, Groups
from q2_its2vec.core.samples.haplotypes import FEWEST_READS
from q2_its2vec.core.samples.matching import Matcher
from q2_its2vec.core.samples.reads import Reads
from q2_its2vec.core.samples.spool import Spool
from q2_its2vec.core.samples.trimming import trim

_BATCH_READS, _BATCH_BASES = 40_000, 20_000_000
# A group of so many reads would have shown a sibling that is a twentieth as common.
_LARGE = 200
_LEFT_OVER = 0.25
# Unless large groups hold this share of a batch, a pass over all reads is not worth its time.
_WORTH_A_PASS = 0.1
# A group claims reads up to this much longer than its longest.
_LONGER = 1.1
# Fewer bases are a fragment, even of the shortest spacer with its flanks.
_SHORTEST_SOUND = 80


class Round(NamedTuple):
    """Consensus sequences, their spacers, reads and soundness; and the reads without ITS."""

    consensus: Reads
    spans: np.ndarray
    sizes: np.ndarray
    is_sound: np.ndarray
    not_its: int


def denoise(spool: Spool, is_its: bool, n_jobs: int) -> Iterator[Round]:
    """Every read that is long enough counts in one round."""
    waiting, grouper = spool.shuffled(), Grouper(is_its, n_jobs)
    is_open, claims_pay = spool.lengths >= SHORTEST_READ, True
    while len(waiting := waiting[is_open[waiting]]):
        batch = waiting[:_BATCH_READS]
        batch = batch[np.cumsum(spool.lengths[batch]) <= _BATCH_BASES]
        reads, spans = trim(spool.load(batch), is_its)
        has_its = reads.lengths > 0
        groups, rows = grouper.group(reads.take(has_its), spans[has_its]), batch[has_its]
        sizes, large = groups.sizes, _large(groups)
        is_open[batch] = False
        if claims_pay and is_open.any() and sizes[large].sum() >= _WORTH_A_PASS * len(batch):
            others = np.flatnonzero(is_open)
            owners = _claim(spool, others, groups, spool.lengths[rows], grouper.unstated, n_jobs)
            is_open[others[owners >= 0]] = False
            claims_pay = bool((owners >= 0).mean() >= _WORTH_A_PASS / 2)
            is_open[rows[~large[groups.owners]]] = True
            sizes = large * (sizes + np.bincount(owners[owners >= 0], minlength=len(sizes)))
        kept = np.flatnonzero(sizes)
        consensus, sizes = groups.consensus.take(kept), sizes[kept]
        # A vote has allowed for the unstated errors, and a lone read has had none.
        called = consensus.called()
        errors = consensus.expected_errors() + (sizes == 1) * grouper.unstated * called
        is_sound = (errors <= SOUND * called) & (called >= _SHORTEST_SOUND)
        yield Round(consensus, groups.spans[kept], sizes, is_sound, len(batch) - len(rows))


def _large(groups: Groups) -> np.ndarray:
    """In a diverse sample smaller groups must do, so that each round settles most of the rest."""
    usual = np.quantile(groups.sizes[groups.owners], _LEFT_OVER) if len(groups.sizes) else 0
    large: np.ndarray = groups.sizes >= np.clip(usual, FEWEST_READS, _LARGE)
    return large


def _claim(
    spool: Spool,
    rows: np.ndarray,
    groups: Groups,
    lengths: np.ndarray,
    unstated: float,
    n_jobs: int,
) -> np.ndarray:
    """The large group that each read is a copy of, or -1. `lengths` are the groups' raw reads'."""
    # Small groups compete too, so that their reads do not fall to a large neighbour.
    sizes, rivals = groups.sizes, np.flatnonzero(groups.sizes > 1)
    matcher = Matcher(groups.consensus.take(rivals), groups.spans[rivals], sizes[rivals], unstated)
    # These reads are not trimmed, so only its length shows that a read holds more than a group.
    longest, large = np.zeros(len(sizes)), _large(groups)
    np.maximum.at(longest, groups.owners, lengths)

    def claim(reads: Reads) -> np.ndarray:
        matches = matcher.match(reads, trimmed=False)
        owners = rivals[matches["owner"]]
        fits = large[owners] & (reads.lengths <= _LONGER * longest[owners])
        return np.where(matches["is_copy"] & fits, owners, -1)

    return np.concatenate([np.zeros(0, int), *map_threads(claim, spool.blocks(rows), n_jobs)])
