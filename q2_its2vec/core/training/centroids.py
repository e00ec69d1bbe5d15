"""Whitening the references' mean k-mer vectors within genera, and adding them up by taxon."""

import numpy as np
from threadpoolctl import threadpool_limits

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.searcher import BATCH, Searcher
from q2_its2vec.core.step4_methods.verified.centroids import Centroids, add_up, taxon_slots
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.core.training.discriminant import discriminant_axes
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.projection import AXES, Projection

# More axes than a sample can support would fit the references, and mislead the simulated queries.
_SPACERS_OF_AN_AXIS = 10
_SHRINKAGE = 0.002


def _spacers_by_genus(
    searcher: Searcher, rows: np.ndarray, spacer: int
) -> tuple[Sequences, np.ndarray]:
    """One spacer of those of the rows that have it, and a number for the genus of each.

    A sequence without a genus is one of its own.
    """
    members, windows = searcher.reference.membership, searcher.targets.windows[rows, spacer]
    genera = members.ancestors[members.nodes[rows], members.genus]
    genera = np.where(genera < 0, -1 - rows, genera)
    present = windows[:, 1] > windows[:, 0]
    present |= ~present.any()
    return Sequences.from_spans(searcher.targets.codes, *windows[present].T), genera[present]


def fit_centroids(
    embedding: Embedding, searcher: Searcher, sample: np.ndarray, n_jobs: int
) -> Centroids:
    """Whiten each spacer's vectors as the sample shows, and add up those of each higher taxon."""
    members, codes, windows = (
        searcher.reference.membership,
        searcher.targets.codes,
        searcher.targets.windows,
    )
    species, rows = species_rank(searcher.reference.taxonomy.rank_names), np.arange(len(windows))
    axes = int(np.clip(len(sample) // _SPACERS_OF_AN_AXIS, 1, min(embedding.width, AXES)))
    projections = []
    with threadpool_limits(1):
        for spacer in range(2):
            spacers, genera = _spacers_by_genus(searcher, sample, spacer)
            vectors = embedding.transform(spacers)
            matrix = discriminant_axes(vectors, genera, axes, _SHRINKAGE)
            projections.append(Projection.of(embedding, vectors.mean(axis=0), matrix))
    slots, sizes = taxon_slots(members, species)
    sums = np.zeros((len(sizes), 2, AXES), np.int32)
    centroids = Centroids(projections, slots, sizes, sums)
    blocks = np.array_split(rows, 1 + len(rows) // BATCH)
    pairs = map_threads(lambda block: centroids.vectors(codes, windows[block]), blocks, n_jobs)
    for block, vector in zip(blocks, pairs, strict=True):
        taxa = members.ancestors[members.nodes[block], :species]
        add_up(vector, np.where(taxa < 0, -1, slots[taxa]), sums)
    sums.flags.writeable = False
    return centroids
