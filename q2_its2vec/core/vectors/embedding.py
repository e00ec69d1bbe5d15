"""Trained k-mer vectors, which turn a sequence into one vector.

The plugin names this class as it loads, so modules with kernels are imported only when used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.storage import Parts, Stored, prefixed, reading

if TYPE_CHECKING:
    from q2_its2vec.core.vectors.kmers import Vocabulary
    from q2_its2vec.core.vectors.table import Table, UnroundedTable

_DIRECTIONS = {"forward": ("forward",), "both": ("forward", "reverse")}
_BATCH = 2_000


def models(settings: EmbeddingSettings) -> list[tuple[int, str]]:
    """The k and direction of each model, in the order of their columns in a sequence's vector."""
    return list(product(settings.k, _DIRECTIONS[settings.directions]))


@dataclass(frozen=True, eq=False)
class Embedding:
    """A table of k-mer vectors for each k and direction of its settings."""

    settings: EmbeddingSettings
    vocabularies: dict[int, Vocabulary]
    tables: dict[tuple[int, str], Table | UnroundedTable]

    @property
    def width(self) -> int:
        """The length of a sequence's vector."""
        return len(self.tables) * self.settings.dimensions

    def transform(self, sequences: Sequences, n_jobs: int = 1) -> np.ndarray:
        """Give each sequence, as it stands, the mean of its k-mers' vectors.

        Returns
        -------
        numpy.ndarray
            One float32 row a sequence: the means by rising k, forward before reverse. K-mers that
            training never saw are left out, and a mean of none is zero.
        """
        from q2_its2vec.core.compiled import map_threads

        batches = map_threads(self._pool, sequences.batches(_BATCH), n_jobs)
        return np.concatenate([np.empty((0, self.width), np.float32), *batches])

    def select(self, k: Sequence[int], directions: str) -> Embedding:
        """The part with these k-mer lengths and directions, sharing this one's tables."""
        settings = replace(self.settings, k=tuple(k), directions=directions)
        return Embedding(
            settings,
            {length: self.vocabularies[length] for length in settings.k},
            {model: self.tables[model] for model in models(settings)},
        )

    @classmethod
    def combine(cls, parts: Sequence[Embedding]) -> Embedding:
        """Join embeddings that differ only in k into what training them together gives."""
        lengths = tuple(k for part in parts for k in part.settings.k)
        (settings,) = {replace(part.settings, k=lengths) for part in parts}
        return cls(
            settings,
            {k: vocabulary for part in parts for k, vocabulary in part.vocabularies.items()},
            {model: table for part in parts for model, table in part.tables.items()},
        )

    def parts(self) -> Parts:
        """What is stored."""
        parts: Parts = {"settings": asdict(self.settings)}
        for k, direction in models(self.settings):
            parts[f"k{k}.kmers"] = self.vocabularies[k].kmers
            parts |= prefixed(f"k{k}.{direction}", self.tables[k, direction].parts())
        return parts

    @classmethod
    def from_stored(cls, stored: Stored) -> Embedding:
        """Open a stored embedding, checking all that kernels rely on."""
        from q2_its2vec.core.vectors.kmers import Vocabulary
        from q2_its2vec.core.vectors.table import Table, UnroundedTable

        with reading("the embedding's settings"):
            settings = EmbeddingSettings(**stored.value("settings"))
        vocabularies = {k: Vocabulary.from_stored(stored, f"k{k}.kmers", k) for k in settings.k}
        tables = {}
        for k, direction in models(settings):
            model = stored.within(f"k{k}.{direction}")
            kind = UnroundedTable if "unrounded" in model else Table
            tables[k, direction] = kind.from_stored(
                model, len(vocabularies[k]), settings.dimensions
            )
        return cls(settings, vocabularies, tables)

    def _pool(self, batch: Sequences) -> np.ndarray:
        stride = self.settings.stride
        rows = {k: vocabulary.rows(batch, stride) for k, vocabulary in self.vocabularies.items()}
        return np.hstack([self.tables[k, way].pool(rows[k]) for k, way in models(self.settings)])
