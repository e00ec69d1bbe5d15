"""Cutting reads into the regions that forests are trained on, with or without rRNA landmarks.

A mean vector depends on which part of ITS it covers, so ITS1 and ITS2 are kept apart, and 5.8S and
flanks are left out. Where a read has no landmark, its k-mers tell its strand and its region.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.motifs import SHORTEST_SPACER, find_spacers
from q2_its2vec.core.storage import Parts, Stored, require
from q2_its2vec.core.vectors.kmers import encode_kmers

_K = 9
_FEWEST_KMERS = SHORTEST_SPACER - _K + 1
# With fewer landmarks than this, a reference is taken as trimmed to one region, or as not ITS.
_LEAST_SHARE_WITH_LANDMARKS = 0.1
_LEVELS_PER_NAT = 12
_BATCH = 10_000


class Pieces(NamedTuple):
    """What forests can use of each read.

    Attributes
    ----------
    strands
        +1 or -1.
    sequences
        For each region, every read's forward piece, which may be empty.
    weight
        By region and read, the piece's number of k-mers; 0 if it has too few, or if the reference
        has none of them in that region.
    too_short
        Whether none of a read's pieces has enough k-mers.
    """

    strands: np.ndarray
    sequences: list[Sequences]
    weight: np.ndarray
    too_short: np.ndarray


@dataclass(frozen=True, eq=False)
class Regions:
    """How typical each k-mer is of ITS1 and of ITS2, or of a reference's one unknown region."""

    profiles: np.ndarray

    @classmethod
    def fit(cls, forward: Sequences) -> Regions:
        """Learn the regions from a reference's sequences."""
        counts, landmarks = np.zeros((3, 4**_K), np.int64), 0
        for batch in forward.batches(_BATCH):
            strands, spans = find_spacers(batch, 1)
            landmarks += np.count_nonzero(strands)
            found = spans * (strands != 0)[:, None, None]
            pieces = [batch.cut(*found[:, 0].T), batch.cut(*found[:, 1].T), batch]
            counts += [np.bincount(encode_kmers(p, _K).values, minlength=4**_K) for p in pieces]
        is_its = landmarks >= _LEAST_SHARE_WITH_LANDMARKS * len(forward)
        counts = counts[:2] if is_its else counts[2:]
        over_chance = counts / np.maximum(counts.mean(axis=1, keepdims=True), 1 / 4**_K)
        return cls(np.ceil(np.log1p(over_chance) * _LEVELS_PER_NAT).astype(np.uint8))

    def __len__(self) -> int:
        return len(self.profiles)

    def cut(self, reads: Sequences, strand: int) -> Pieces:
        """Turn reads forward, from the given strand or with 0 from their own, and cut them."""
        strands, spans = find_spacers(reads, strand)
        bare = np.flatnonzero(strands == 0)
        strands[bare], regions = self._place(reads.take(bare), strand)
        forward = reads.flipped(strands < 0)
        second = bare[regions == 1]
        spans[second] = spans[second, ::-1]
        if len(self) == 1:
            typical = [self._scores(forward.cut(*spans[:, spacer].T))[0][0] for spacer in (0, 1)]
            spans = spans[np.arange(len(reads)), (typical[1] > typical[0]).astype(int), None]
        pieces = [forward.cut(*spans[:, region].T) for region in range(len(self))]
        weight, too_short = np.zeros((len(self), len(reads))), np.ones(len(reads), np.bool_)
        for region, piece in enumerate(pieces):
            scores, kmers = self._scores(piece)
            weight[region] = kmers * ((kmers >= _FEWEST_KMERS) & (scores[region] > 0))
            too_short &= kmers < _FEWEST_KMERS
        return Pieces(strands, pieces, weight, too_short)

    def parts(self) -> Parts:
        """What is stored."""
        return {"profiles": self.profiles}

    @classmethod
    def from_stored(cls, stored: Stored) -> Regions:
        """Open stored regions."""
        profiles = stored.array("profiles", np.uint8, (None, 4**_K))
        require(len(profiles) in (1, 2), "the regions")
        return cls(profiles)

    def _place(self, reads: Sequences, strand: int) -> tuple[np.ndarray, np.ndarray]:
        """The strand and region of which each whole read is most typical."""
        choices = np.array([strand] if strand else [1, -1])
        scores = np.concatenate([self._scores(reads.flipped(each < 0))[0] for each in choices])
        choice, regions = np.divmod(scores.argmax(axis=0), len(self))
        return choices[choice], regions

    def _scores(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """Each sequence's mean over its k-mers in each profile, and its number of k-mers."""
        kmers, offsets = encode_kmers(sequences, _K)
        counts = np.diff(offsets)
        sums = np.zeros((len(self), len(sequences)))
        some = np.flatnonzero(counts)
        levels = self.profiles.take(kmers, axis=1)
        sums[:, some] = np.add.reduceat(levels, offsets[some], axis=1, dtype=np.int32)
        return sums / np.maximum(counts, 1), counts
