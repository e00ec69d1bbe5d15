"""What forests split on: for each k, a row of bytes a sequence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings, FitSettings
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.kmers import Vocabulary, count_kmers
from q2_its2vec.core.vectors.quantization import Quantizer, thinned
from q2_its2vec.core.vectors.whitening import fit_whitening, whiten

# All 7-mers, as in the HFTC paper's baseline. Of longer ones, only the commonest are counted.
_MOST_KMERS = 4**7
_MOST_BYTES = 1 << 30
# More axes than the sequences can support would hold only noise.
_SEQUENCES_PER_AXIS = 3


@dataclass(frozen=True, eq=False)
class MeanVectors:
    """The mean of the k-mers' embedded vectors, with a whitening for each k, or none."""

    embedding: Embedding
    whitenings: dict[int, np.ndarray]
    scale: Quantizer

    @classmethod
    def fit(cls, sequences: Sequences, embedding: Embedding, whitened: bool) -> MeanVectors:
        """Spread the levels over what these sequences' vectors span."""
        means = _by_k(embedding, sequences.take(thinned(np.arange(len(sequences)))))
        whitenings = {}
        for k, vectors in means.items() if whitened else ():
            axes = int(np.clip(len(vectors) // _SEQUENCES_PER_AXIS, 1, vectors.shape[1]))
            with threadpool_limits(1):
                whitenings[k] = fit_whitening(vectors, axes)
            whitenings[k].flags.writeable = False
        return cls(embedding, whitenings, Quantizer.fit(_joined(means, whitenings)))

    @property
    def widths(self) -> dict[int, int]:
        """The number of columns for each k, in their order."""
        return _widths(self.embedding, self.whitenings)

    def levels(self, sequences: Sequences) -> np.ndarray:
        """A uint8 row a sequence."""
        return self.scale.levels(_joined(_by_k(self.embedding, sequences), self.whitenings))

    def parts(self) -> Parts:
        """What is stored."""
        parts = {f"k{k}.whitening": matrix for k, matrix in self.whitenings.items()}
        parts["scale"] = self.scale.stacked()
        return prefixed("embedding", self.embedding.parts()) | parts

    @classmethod
    def from_stored(cls, stored: Stored, settings: FitSettings) -> MeanVectors:
        """Open stored features."""
        embedding = Embedding.from_stored(stored.within("embedding"))
        require(embedding.settings.k == settings.embedding.k, "the embedding's k")
        whitenings = {
            k: stored.array(f"k{k}.whitening", np.float32, (width + 1, None))
            for k, width in _widths(embedding, {}).items()
            if not settings.as_published
        }
        require(all(np.isfinite(each).all() for each in whitenings.values()), "the whitening")
        width = sum(_widths(embedding, whitenings).values())
        return cls(embedding, whitenings, Quantizer.from_stored(stored, "scale", width))


def _widths(embedding: Embedding, whitenings: dict[int, np.ndarray]) -> dict[int, int]:
    plain = dict.fromkeys(embedding.settings.k, embedding.width // len(embedding.settings.k))
    return plain | {k: matrix.shape[1] for k, matrix in whitenings.items()}


def _by_k(embedding: Embedding, sequences: Sequences) -> dict[int, np.ndarray]:
    blocks = np.hsplit(embedding.transform(sequences), len(embedding.settings.k))
    return dict(zip(embedding.settings.k, map(np.ascontiguousarray, blocks), strict=True))


def _joined(means: dict[int, np.ndarray], whitenings: dict[int, np.ndarray]) -> np.ndarray:
    blocks = [whiten(each, whitenings[k]) if k in whitenings else each for k, each in means.items()]
    return np.hstack(blocks).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Frequencies:
    """How often each k-mer occurs. The reverse direction would only repeat these columns."""

    vocabularies: list[Vocabulary]
    stride: int

    @classmethod
    def fit(cls, sequences: Sequences, settings: EmbeddingSettings) -> Frequencies:
        """Choose the commonest k-mers, few enough that the sequences' rows fit in memory."""
        most = min(_MOST_KMERS, _MOST_BYTES // (len(sequences) * len(settings.k)))
        vocabularies = []
        for k in settings.k:
            kmers, counts = count_kmers(sequences, k, settings.stride, settings.min_count)
            commonest = np.argsort(-counts, kind="stable")[:most]
            vocabularies.append(Vocabulary(k, np.sort(kmers[commonest])))
        return cls(vocabularies, settings.stride)

    @property
    def widths(self) -> dict[int, int]:
        """The number of columns for each k, in their order."""
        return {vocabulary.k: len(vocabulary) for vocabulary in self.vocabularies}

    def levels(self, sequences: Sequences) -> np.ndarray:
        """The root of each frequency, which keeps their order and leaves rare k-mers a level."""
        blocks = []
        for vocabulary in self.vocabularies:
            rows, offsets = vocabulary.rows(sequences, self.stride)
            owners = np.repeat(np.arange(len(sequences)), np.diff(offsets))
            cells, counts = np.unique(owners * len(vocabulary) + rows, return_counts=True)
            windows = (sequences.lengths - vocabulary.k) // self.stride + 1
            block = np.zeros((len(sequences), len(vocabulary)), np.uint8)
            block.flat[cells] = np.ceil(255 * np.sqrt(counts / windows[cells // len(vocabulary)]))
            blocks.append(block)
        return np.hstack(blocks)

    def parts(self) -> Parts:
        """What is stored."""
        return {f"k{vocabulary.k}.kmers": vocabulary.kmers for vocabulary in self.vocabularies}

    @classmethod
    def from_stored(cls, stored: Stored, settings: FitSettings) -> Frequencies:
        """Open stored features."""
        vocabularies = [
            Vocabulary.from_stored(stored, f"k{k}.kmers", k) for k in settings.embedding.k
        ]
        return cls(vocabularies, settings.stride)
