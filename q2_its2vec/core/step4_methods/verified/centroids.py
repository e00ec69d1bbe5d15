"""How much a read's mean k-mer vector resembles that of each proposed taxon as a whole.

Alignment sees only a few references. A taxon's mean vector holds what all its members share, which
is what places a read that has no close relative.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.targets import Targets
from q2_its2vec.core.step4_methods.verified.proposals import Proposals
from q2_its2vec.core.storage import Parts, Stored, prefixed
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.projection import AXES, Projection

# Nearer than this, alignment alone settles the ranks above species.
CLOSE = 0.02
# A mean is kept in so many steps to each of a vector's.
_STEPS = 32
_BATCH = 2000
_SPACERS = ("its1", "its2")


@dataclass(frozen=True, eq=False)
class Centroids:
    """For ITS1 and ITS2: a projection of the embedding, and the sum of each higher taxon's vectors.

    `slots` gives each node's row in `sizes` and `sums`; species and lower taxa have -1.
    """

    projections: list[Projection]
    slots: np.ndarray
    sizes: np.ndarray
    sums: np.ndarray

    @property
    def embedding(self) -> Embedding:
        """What is projected."""
        return self.projections[0].embedding

    def similarities(
        self, members: Membership, targets: Targets, hits: Hits, proposals: Proposals
    ) -> np.ndarray:
        """The mean cosine with each proposal's members, and below it the cosine with their mean.

        Both are NaN for a species, and for a read that alignment alone can place.
        """
        is_far = hits.nearest(hits.distances) >= CLOSE
        matched = hits.nearest(hits.spacers)[is_far, None] >> np.arange(2) & 1
        vectors = self.vectors(hits.codes, hits.windows[is_far] * matched[:, :, None])
        asked = np.flatnonzero(is_far.take(proposals.reads) & (proposals.ranks < members.species))
        reads, nodes = (np.cumsum(is_far) - 1).take(proposals.reads[asked]), proposals.nodes[asked]
        slots, (means, squares) = self.slots.take(nodes), self._means
        products, squares = _dots(vectors, reads, means, slots), squares.take(slots, 1)
        if hits.left_out.any():
            first, end = members.first_rows[nodes], members.end_rows[nodes]
            low, high = hits.left_out[is_far][reads].T
            held = np.flatnonzero((first <= low) & (high <= end) & (low < high))
            hidden = self._hidden_sums(targets, hits.left_out[is_far])[reads[held]]
            rest = _means(self.sums[slots[held]] - hidden, (end - first - high + low)[held])
            products[:, held] = _dots(vectors, reads[held], rest, np.arange(len(held)))
            squares[:, held] = _squares(rest)
        own = _squares(vectors).take(reads, 1)
        product, length, spread = (
            each[0] + each[1] for each in (products, own, squares * (own > 0))
        )
        similarities = np.full((2, len(proposals.nodes)), np.nan, np.float32)
        similarities[0, asked] = product / np.maximum(length * _STEPS, 1)
        similarities[1, asked] = product / np.sqrt(np.maximum(length * spread, 1))
        return similarities

    def vectors(self, codes: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """The whitened vector of each pair of spacers; zeros for an empty one."""
        vectors = np.zeros((len(windows), *self.sums.shape[1:]), np.int16)
        for spacer, projection in enumerate(self.projections):
            vectors[:, spacer] = projection.transform(codes, windows[:, spacer])
        vectors.flags.writeable = False
        return vectors

    def parts(self) -> Parts:
        """What is stored."""
        parts = prefixed("embedding", self.embedding.parts()) | {"sums": self.sums}
        for name, projection in zip(_SPACERS, self.projections, strict=True):
            parts |= prefixed(name, projection.parts())
        return parts

    @classmethod
    def from_stored(cls, stored: Stored, members: Membership, species: int) -> Centroids:
        """Open stored centroids, checking their shapes."""
        embedding = Embedding.from_stored(stored.within("embedding"))
        slots, sizes = taxon_slots(members, species)
        sums = stored.array("sums", np.int32, (len(sizes), 2, AXES))
        projections = [Projection.from_stored(stored.within(name), embedding) for name in _SPACERS]
        return cls(projections, slots, sizes, sums)

    @cached_property
    def _means(self) -> tuple[np.ndarray, np.ndarray]:
        means = _means(self.sums, self.sizes)
        return means, _squares(means)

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


def taxon_slots(members: Membership, species: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the taxa above species, and count their references. The others get -1."""
    higher = (members.ranks >= 0) & (members.ranks < species)
    return np.where(higher, np.cumsum(higher) - 1, -1), (members.end_rows - members.first_rows)[
        higher
    ]


@in_place
def add_up(vectors: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    """Add each pair of vectors to the sums in each of its slots, but for those of -1."""
    for row in range(len(vectors)):
        for column in range(slots.shape[1]):
            slot = slots[row, column]
            for spacer in range(2 if slot >= 0 else 0):
                for axis in range(sums.shape[2]):
                    sums[slot, spacer, axis] += vectors[row, spacer, axis]


def _means(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """In whole numbers, whose products add up alike in any order."""
    scales = (_STEPS / sizes.clip(1)).astype(np.float32)
    means: np.ndarray = np.rint(sums.astype(np.float32) * scales[:, None, None]).astype(np.int16)
    means.flags.writeable = False
    return means


def _squares(vectors: np.ndarray) -> np.ndarray:
    rows = np.arange(len(vectors))
    return _dots(vectors, rows, vectors, rows)


def _dots(left: np.ndarray, rows: np.ndarray, right: np.ndarray, others: np.ndarray) -> np.ndarray:
    """By spacer, the dot product of each of the rows on the left with its other on the right."""
    products = np.empty((2, len(rows)))
    _multiply(left, rows, right, others, products)
    return products


@in_place
def _multiply(
    left: np.ndarray, rows: np.ndarray, right: np.ndarray, others: np.ndarray, products: np.ndarray
) -> None:
    for pair in range(len(rows)):
        row, other = rows[pair], others[pair]
        for spacer in range(2):
            total = np.int32(0)
            for axis in range(AXES):
                total = np.int32(total + left[row, spacer, axis] * right[other, spacer, axis])
            products[spacer, pair] = total
