"""How much a read's mean k-mer vector resembles that of each proposed taxon as a whole.

Alignment sees only a few references. A taxon's mean vector holds what all its members share, which
is what places a read that has no close relative.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.alignment import Targets
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step4_methods.verified.proposals import Proposals
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.whitening import whiten

# Nearer than this, alignment alone settles the ranks above species.
CLOSE = 0.02
_BATCH = 2000


@dataclass(frozen=True, eq=False)
class Centroids:
    """For ITS1 and ITS2: a whitening of the embedding, and the sum of each higher taxon's vectors.

    `slots` gives each node's row in `sums`; species and lower taxa have none, which is -1.
    """

    embedding: Embedding
    whitening: np.ndarray
    slots: np.ndarray
    sums: np.ndarray

    def similarities(
        self, members: Membership, targets: Targets, hits: Hits, proposals: Proposals
    ) -> np.ndarray:
        """For each proposal, the mean cosine with its members and the cosine with their mean.

        Both are NaN for a species, and for a read that alignment alone can place.
        """
        reads = np.flatnonzero(hits.nearest(hits.distances) >= CLOSE)
        matched = hits.nearest(hits.spacers)[reads, None] >> np.arange(2) & 1
        vectors = self.vectors(hits.codes, hits.windows[reads] * matched[:, :, None])
        hidden = self._hidden_sums(targets, hits.left_out[reads])
        return _compare(
            members, proposals, self.slots, self.sums, reads, vectors, hits.left_out, hidden
        )

    def vectors(self, codes: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """The whitened vector of each pair of spacers; zeros for an empty one."""
        vectors = np.zeros((len(windows), *self.sums.shape[1:]), np.int32)
        for spacer, whitening in enumerate(self.whitening):
            present = windows[:, spacer, 1] > windows[:, spacer, 0]
            bases = Sequences.from_spans(codes, *windows[present, spacer].T)
            vectors[present, spacer] = whiten(self.embedding.transform(bases), whitening)
        return vectors

    def parts(self) -> Parts:
        """What is stored."""
        arrays = {"whitening": self.whitening, "sums": self.sums}
        return prefixed("embedding", self.embedding.parts()) | arrays

    @classmethod
    def from_stored(cls, stored: Stored, members: Membership, species: int) -> Centroids:
        """Open stored centroids, checking their shapes."""
        embedding = Embedding.from_stored(stored.within("embedding"))
        whitening = stored.array("whitening", np.float32, (2, embedding.width + 1, None))
        require(np.isfinite(whitening).all(), "the whitening")
        slots = taxon_slots(members, species)
        sums = stored.array("sums", np.int32, (slots.max() + 1, 2, whitening.shape[2]))
        return cls(embedding, whitening, slots, sums)

    def _hidden_sums(self, targets: Targets, left_out: np.ndarray) -> np.ndarray:
        """What each simulated query's hidden references add to the sums of the taxa above them."""
        hidden = np.zeros((len(left_out), *self.sums.shape[1:]), np.int32)
        counts = np.diff(left_out)[:, 0]
        owners = np.repeat(np.arange(len(left_out)), counts)
        rows = np.arange(len(owners)) + (left_out[:, 1] - np.cumsum(counts))[owners]
        for first in range(0, len(rows), _BATCH):
            block = slice(first, first + _BATCH)
            add_up(
                self.vectors(targets.codes, targets.windows[rows[block]]),
                owners[block, None].copy(),
                hidden,
            )
        return hidden


def taxon_slots(members: Membership, species: int) -> np.ndarray:
    """Number the taxa above species; the others get -1."""
    higher = (members.ranks >= 0) & (members.ranks < species)
    return np.where(higher, np.cumsum(higher) - 1, -1)


@kernel
def add_up(vectors: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    for row, vector in enumerate(vectors):
        for slot in slots[row]:
            for spacer in range(2 if slot >= 0 else 0):
                for axis in range(sums.shape[2]):
                    sums[slot, spacer, axis] += vector[spacer, axis]


@kernel
def _compare(
    members: Membership,
    proposals: Proposals,
    slots: np.ndarray,
    sums: np.ndarray,
    reads: np.ndarray,
    vectors: np.ndarray,
    left_out: np.ndarray,
    hidden: np.ndarray,
) -> np.ndarray:
    similarities = np.full((len(proposals.nodes), 2), np.nan)
    for number, read in enumerate(reads):
        first, end = proposals.starts[read], proposals.starts[read + 1]
        while end > first and slots[proposals.nodes[end - 1]] < 0:
            end -= 1
        for place in range(first, end):
            node = proposals.nodes[place]
            low, high = left_out[read]
            holds_hidden = members.first_rows[node] <= low and high <= members.end_rows[node]
            size = members.end_rows[node] - members.first_rows[node] - holds_hidden * (high - low)
            dot = square = own_square = np.int64(0)
            for spacer in range(2):
                vector, total, less = (
                    vectors[number, spacer],
                    sums[slots[node], spacer],
                    hidden[number, spacer],
                )
                spacer_square = spacer_own = np.int64(0)
                for axis in range(len(vector)):
                    value = np.int64(np.int32(total[axis] - holds_hidden * less[axis]))
                    dot += value * vector[axis]
                    spacer_square += value * value
                    spacer_own += vector[axis] * vector[axis]
                square += spacer_square if spacer_own else 0
                own_square += spacer_own
            length, spread = max(float(own_square), 1), max(float(square), 1)
            similarities[place, 0] = dot / (length * max(size, 1))
            similarities[place, 1] = dot / np.sqrt(length * spread)
    return similarities
