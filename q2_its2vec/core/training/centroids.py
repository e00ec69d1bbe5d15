"""Whitening the references' mean k-mer vectors, and adding them up by taxon."""

import numpy as np
from threadpoolctl import threadpool_limits

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.searcher import BATCH, Searcher
from q2_its2vec.core.step4_methods.verified.centroids import Centroids, add_up, taxon_slots
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.whitening import fit_whitening

_MOST_AXES = 256
# More axes than a sample can support would fit the references, and mislead the simulated queries.
_SPACERS_OF_AN_AXIS = 10
_SAMPLE = 20_000


def fit_centroids(embedding: Embedding, searcher: Searcher, n_jobs: int) -> Centroids:
    """Whiten each spacer's vectors, and add them up at the ranks above species."""
    members, codes, windows = (
        searcher.reference.membership,
        searcher.targets.codes,
        searcher.targets.windows,
    )
    species, rows = species_rank(searcher.reference.taxonomy.rank_names), np.arange(len(windows))
    sample = rows[:: 1 + len(rows) // _SAMPLE]
    axes = int(np.clip(len(sample) // _SPACERS_OF_AN_AXIS, 1, min(embedding.width, _MOST_AXES)))
    with threadpool_limits(1):
        spacers = (Sequences.from_spans(codes, *windows[sample, each].T) for each in range(2))
        whitening = np.stack(
            [fit_whitening(_present(embedding.transform(each)), axes) for each in spacers]
        )
    whitening.flags.writeable = False
    slots = taxon_slots(members, species)
    sums = np.zeros((slots.max() + 1, 2, axes), np.int32)
    centroids = Centroids(embedding, whitening, slots, sums)
    blocks = np.array_split(rows, 1 + len(rows) // BATCH)
    vectors = map_threads(lambda block: centroids.vectors(codes, windows[block]), blocks, n_jobs)
    for block, vector in zip(blocks, vectors, strict=True):
        taxa = members.ancestors[members.nodes[block], :species]
        add_up(vector, np.where(taxa < 0, -1, slots[taxa]), sums)
    sums.flags.writeable = False
    return centroids


def _present(vectors: np.ndarray) -> np.ndarray:
    """Less the zeros of the references that lack this spacer, unless all do."""
    return vectors[vectors.any(axis=1)] if vectors.any() else vectors
