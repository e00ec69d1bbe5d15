"""What forests split on: for each k, a row of bytes a sequence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.kmers import Vocabulary, count_kmers
from q2_its2vec.core.vectors.quantization import Quantizer, thinned

# All 7-mers, as in the HFTC paper's baseline. Of longer ones, only the commonest are counted.
_MOST_KMERS = 4**7
_MOST_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class MeanVectors:
    """The mean of the k-mers' embedded vectors."""

    embedding: Embedding
    scale: Quantizer

    @classmethod
    def fit(cls, sequences: Sequences, embedding: Embedding) -> MeanVectors:
        """Spread the levels over what these sequences' vectors span."""
        sample = sequences.take(thinned(np.arange(len(sequences))))
        return cls(embedding, Quantizer.fit(embedding.transform(sample)))

    @property
    def widths(self) -> dict[int, int]:
        """The number of columns for each k, in their order."""
        lengths = self.embedding.settings.k
        return dict.fromkeys(lengths, self.embedding.width // len(lengths))

    def levels(self, sequences: Sequences) -> np.ndarray:
        """A uint8 row a sequence."""
        return self.scale.levels(self.embedding.transform(sequences))

    def parts(self) -> Parts:
        """What is stored."""
        return prefixed("embedding", self.embedding.parts()) | {"scale": self.scale.stacked()}

    @classmethod
    def from_stored(cls, stored: Stored, settings: EmbeddingSettings) -> MeanVectors:
        """Open stored features."""
        embedding = Embedding.from_stored(stored.within("embedding"))
        require(embedding.settings.k == settings.k, "the embedding's k")
        return cls(embedding, Quantizer.from_stored(stored, "scale", embedding.width))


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
    def from_stored(cls, stored: Stored, settings: EmbeddingSettings) -> Frequencies:
        """Open stored features."""
        vocabularies = [Vocabulary.from_stored(stored, f"k{k}.kmers", k) for k in settings.k]
        return cls(vocabularies, settings.stride)
