"""How much a read's mean k-mer vector resembles that of each proposed taxon as a whole.

Alignment sees only a few references. A taxon's mean vector holds what all its members share, which
is what places a read that has no close relative.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from q2_its2vec.core.compiled import kernel, map_threads
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.alignment import Targets
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.vectors.embedding import Embedding

COLUMNS = 5
LIKENESS = slice(1, 3)
# Nearer than this, alignment alone settles the ranks above species.
CLOSE = 0.02
_MOST_AXES = 256
# More axes than a sample can support would fit the references, and mislead the trials.
_SPACERS_OF_AN_AXIS = 10
_SAMPLE = 20_000
_BATCH = 2000
# Vectors have this length and whole components, so that their sums are exact on every processor.
_UNIT = 512


def reference_spacers(targets: Targets, rows: np.ndarray, side: int) -> Sequences:
    """One spacer of each of these references."""
    return Sequences.from_spans(targets.codes, *targets.windows[rows, side].T)


@dataclass(frozen=True, eq=False)
class Centroids:
    """For ITS1 and ITS2: a whitening of the embedding, and the sum of each higher taxon's vectors.

    `slots` gives each node's row in `sums`; species and lower taxa have none, which is -1.
    """

    embedding: Embedding
    whitening: np.ndarray
    slots: np.ndarray
    sums: np.ndarray

    @classmethod
    def fit(
        cls, embedding: Embedding, census: Census, targets: Targets, species: int, n_jobs: int
    ) -> Centroids:
        """Whiten the references' vectors and add them up at the ranks above `species`."""
        from threadpoolctl import threadpool_limits

        rows = np.arange(len(census.nodes))
        sample = rows[:: 1 + len(rows) // _SAMPLE]
        axes = int(np.clip(len(sample) // _SPACERS_OF_AN_AXIS, 1, min(embedding.width, _MOST_AXES)))
        with threadpool_limits(1):
            spacers = (reference_spacers(targets, sample, side) for side in range(2))
            whitening = np.stack([_whitening(embedding.transform(each), axes) for each in spacers])
        whitening.flags.writeable = False
        slots = _slots(census, species)
        sums = np.zeros((slots.max() + 1, 2, axes), np.int32)
        centroids = cls(embedding, whitening, slots, sums)
        blocks = np.array_split(rows, 1 + len(rows) // _BATCH)
        vectors = map_threads(partial(centroids._of_references, targets), blocks, n_jobs)
        for block, vector in zip(blocks, vectors, strict=True):
            taxa = census.ancestors[census.nodes[block], :species]
            _add_up(vector, np.where(taxa < 0, -1, slots[taxa]), sums)
        sums.flags.writeable = False
        return centroids

    def evidence(
        self,
        census: Census,
        targets: Targets,
        hits: Hits,
        proposals: Proposals,
        left_out: np.ndarray,
    ) -> np.ndarray:
        """For each proposal, two measures of likeness and their lead over its rank's others."""
        reads = np.flatnonzero(hits.nearest(hits.distances) >= CLOSE)
        sides = hits.nearest(hits.sides)[reads]
        vectors = np.zeros((len(reads), *self.sums.shape[1:]), np.int32)
        for side in range(2):
            has_it = sides >> side & 1 > 0
            having = reads[has_it]
            bounds = hits.spans[having, side * hits.located[having]].T + hits.offsets[having]
            vectors[has_it, side] = self._vectors(Sequences.from_spans(hits.codes, *bounds), side)
        hidden = self._hidden_sums(targets, left_out[reads])
        return _compare(census, proposals, self.slots, self.sums, reads, vectors, left_out, hidden)

    def parts(self) -> Parts:
        """What is stored."""
        arrays = {"whitening": self.whitening, "sums": self.sums}
        return prefixed("embedding", self.embedding.parts()) | arrays

    @classmethod
    def from_stored(cls, stored: Stored, census: Census, species: int) -> Centroids:
        """Open stored centroids, checking their shapes."""
        embedding = Embedding.from_stored(stored.within("embedding"))
        whitening = stored.array("whitening", np.float32, (2, embedding.width + 1, None))
        require(np.isfinite(whitening).all(), "the whitening")
        slots = _slots(census, species)
        sums = stored.array("sums", np.int32, (slots.max() + 1, 2, whitening.shape[2]))
        return cls(embedding, whitening, slots, sums)

    def _vectors(self, spacers: Sequences, side: int) -> np.ndarray:
        return _whiten(self.embedding.transform(spacers), self.whitening[side])

    def _of_references(self, targets: Targets, rows: np.ndarray) -> np.ndarray:
        sides = [self._vectors(reference_spacers(targets, rows, side), side) for side in range(2)]
        return np.stack(sides, axis=1)

    def _hidden_sums(self, targets: Targets, left_out: np.ndarray) -> np.ndarray:
        """What each trial's hidden references add to the sums of the taxa above them."""
        hidden = np.zeros((len(left_out), *self.sums.shape[1:]), np.int32)
        counts = np.diff(left_out)[:, 0]
        owners = np.repeat(np.arange(len(left_out)), counts)
        rows = np.arange(len(owners)) + (left_out[:, 1] - np.cumsum(counts))[owners]
        for first in range(0, len(rows), _BATCH):
            block = slice(first, first + _BATCH)
            _add_up(self._of_references(targets, rows[block]), owners[block, None].copy(), hidden)
        return hidden


def _slots(census: Census, species: int) -> np.ndarray:
    higher = (census.ranks >= 0) & (census.ranks < species)
    return np.where(higher, np.cumsum(higher) - 1, -1)


def _whitening(vectors: np.ndarray, axes: int) -> np.ndarray:
    """A matrix onto the main axes, scaled to equal variance, with the offset as its last row."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh((vectors - mean).T @ (vectors - mean) / len(vectors))
    matrix = directions[:, -axes:] / np.sqrt(variances[-axes:] + 1e-5 * variances[-1] + 1e-12)
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


@kernel
def _whiten(vectors: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Row by row, unlike BLAS, so that no result depends on the rest of the batch."""
    axes = whitening.shape[1]
    units, white = np.empty((len(vectors), axes), np.int32), np.empty(axes, np.float32)
    for row, vector in enumerate(vectors):
        for axis in range(axes):
            white[axis] = whitening[len(vector), axis]
        for column, value in enumerate(vector):
            for axis in range(axes):
                white[axis] += value * whitening[column, axis]
        square = 1e-12
        for axis in range(axes):
            square += white[axis] * white[axis]
        scale = np.float32(_UNIT / np.sqrt(square))
        for axis in range(axes):
            units[row, axis] = np.int32(np.rint(white[axis] * scale))
    return units


@kernel
def _add_up(vectors: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    for row, vector in enumerate(vectors):
        for slot in slots[row]:
            for side in range(2 if slot >= 0 else 0):
                for axis in range(sums.shape[2]):
                    sums[slot, side, axis] += vector[side, axis]


@kernel
def _compare(
    census: Census,
    proposals: Proposals,
    slots: np.ndarray,
    sums: np.ndarray,
    reads: np.ndarray,
    vectors: np.ndarray,
    left_out: np.ndarray,
    hidden: np.ndarray,
) -> np.ndarray:
    evidence = np.zeros((len(proposals.nodes), COLUMNS), np.float32)
    for number, read in enumerate(reads):
        first, end = proposals.starts[read], proposals.starts[read + 1]
        while end > first and slots[proposals.nodes[end - 1]] < 0:
            end -= 1
        for place in range(first, end):
            node = proposals.nodes[place]
            low, high = left_out[read]
            holds_hidden = census.first_rows[node] <= low and high <= census.end_rows[node]
            members = census.end_rows[node] - census.first_rows[node] - holds_hidden * (high - low)
            dot = square = own_square = np.int64(0)
            for side in range(2):
                vector, total, less = (
                    vectors[number, side],
                    sums[slots[node], side],
                    hidden[number, side],
                )
                side_square = side_own = np.int64(0)
                for axis in range(len(vector)):
                    value = np.int64(np.int32(total[axis] - holds_hidden * less[axis]))
                    dot += value * vector[axis]
                    side_square += value * value
                    side_own += vector[axis] * vector[axis]
                square += side_square if side_own else 0
                own_square += side_own
            length, spread = max(float(own_square), 1), max(float(square), 1)
            evidence[place, 0] = 1
            evidence[place, 1] = dot / (length * max(members, 1))
            evidence[place, 2] = dot / np.sqrt(length * spread)
        for place in range(first, end):
            rank = census.ranks[proposals.nodes[place]]
            for column in (1, 2):
                rival = -np.inf
                for other in range(first, end):
                    if other != place and census.ranks[proposals.nodes[other]] == rank:
                        rival = max(rival, evidence[other, column])
                rival = rival if rival > -np.inf else evidence[place, column] / 2
                evidence[place, column + 2] = evidence[place, column] - rival
    return evidence
