"""Reads and references laid out in two dimensions, one map for each region that reads cover.

A mean vector depends on which part of ITS it covers, so an ITS2 read is compared with the
references' ITS2 alone.
"""

import logging
from typing import NamedTuple

import numpy as np
from sklearn.covariance import ledoit_wolf
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.views import Pieces, cut_pieces
from q2_its2vec.core.summaries.makeup import COVERAGES, ITS1, ITS2, SPACERS_OF
from q2_its2vec.core.training.word2vec import train_embedding
from q2_its2vec.core.vectors.embedding import Embedding

logger = logging.getLogger(__name__)

_TRIMMED = "The references' region"
_BATCH = 10_000
_FEWEST_SPACERS = 5
_REFERENCES_SHOWN = 2_000
_NEIGHBOURS = 3
_PERPLEXITY = 30
# Coarser than scikit-learn's 0.5: it keeps as many neighbours, in 0.7 of the time.
_ANGLE = 0.8
_WHITENING_SAMPLE = 20_000
# Trained in seconds. On references held out of UNITE, k 6 found relatives better than 7 or 8.
_TRAINING_SAMPLE = 2_000
_QUICK_EMBEDDING = {"k": 6, "dimensions": 200, "epochs": 1}


class RegionMap(NamedTuple):
    """The rows on one map and their (x, y); for each read, its nearest reference and the cosine."""

    region: str
    reads: np.ndarray
    read_points: np.ndarray
    nearest: np.ndarray
    similarities: np.ndarray
    references: np.ndarray
    reference_points: np.ndarray


def sample_rows(count: int, most: int, seed: int) -> np.ndarray:
    """All row numbers or, where there are more than `most`, a random choice of them in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def map_reads(
    reads: Sequences,
    searcher: Searcher,
    embedding: Embedding | None,
    seed: int,
    named: np.ndarray | None = None,
) -> list[RegionMap]:
    """Map reads among forward references, the region with most reads first.

    Without an embedding, a quick one is learned from a sample of the references.
    A read that is on no map has no known k-mer, or covers a spacer that the references lack.
    If some reads are marked as `named`, only their regions get maps: that of others is a guess.
    """
    reference, targets = searcher.reference, searcher.targets
    references, one_spacer = reference.sequences, reference.has_one_spacer
    if embedding is None:
        corpus = references.take(sample_rows(len(references), _TRAINING_SAMPLE, seed))
        embedding = train_embedding(
            corpus, EmbeddingSettings.resolve(**_QUICK_EMBEDDING, seed=seed)
        )
    hits = searcher.search(locate(reads, 0, reference))
    own = _spacer_vectors(cut_pieces(hits.codes, hits.windows, one_spacer), embedding)
    blocks = np.array_split(targets.windows, 1 + len(references) // _BATCH)
    batches = (cut_pieces(targets.codes, windows, one_spacer) for windows in blocks)
    theirs = np.concatenate([_spacer_vectors(pieces, embedding) for pieces in batches])
    _whiten(own, theirs, seed)

    covered = own.any(axis=2) @ [ITS1, ITS2][: own.shape[1]]
    wanted = covered[named] if named is not None and named.any() else covered
    maps = []
    for region in np.unique(wanted[wanted > 0]).tolist():
        sides, rows = SPACERS_OF[region], np.flatnonzero(covered == region)
        name = _TRIMMED if one_spacer else COVERAGES[region]
        maps.append(_map(name, rows, _joined(own[rows], sides), _joined(theirs, sides), seed))
    return sorted(maps, key=lambda region_map: -len(region_map.reads))


def _spacer_vectors(pieces: Pieces, embedding: Embedding) -> np.ndarray:
    """By sequence and spacer, the mean vector; zeros where the spacer is absent."""
    means = np.stack([embedding.transform(spacer) for spacer in pieces.sequences], axis=1)
    return means * (pieces.weight.T > 0)[:, :, None]


def _whiten(reads: np.ndarray, references: np.ndarray, seed: int) -> None:
    """In place. Unwhitened, base composition would drown out relatedness."""
    sample = references[sample_rows(len(references), _WHITENING_SAMPLE, seed)]
    sample = np.unique(sample[sample.any(axis=2)], axis=0).astype(float)
    if len(sample) < _FEWEST_SPACERS:
        raise InputError(
            f"A map needs at least {_FEWEST_SPACERS} different reference spacers with k-mers that "
            "the embedding knows."
        )
    # The covariance is shrunk, so that a few references are enough.
    variances, axes = np.linalg.eigh(ledoit_wolf(sample)[0])
    centre, whitening = np.float32(sample.mean(axis=0)), np.float32(axes / np.sqrt(variances))
    for vectors in (*reads.swapaxes(0, 1), *references.swapaxes(0, 1)):
        vectors[:] = normalize((vectors - centre) @ whitening) * vectors.any(axis=1, keepdims=True)


def _joined(vectors: np.ndarray, sides: list[int]) -> np.ndarray:
    return normalize(vectors[:, sides].reshape(len(vectors), -1))


def _map(
    region: str, rows: np.ndarray, reads: np.ndarray, references: np.ndarray, seed: int
) -> RegionMap:
    logger.info("Mapping %d reads of %s", len(rows), region)
    candidates = np.flatnonzero(references.any(axis=1))
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(candidates)))
    distances, nearest = search.fit(references[candidates]).kneighbors(reads)
    # Each read's nearest reference, then its next nearest, then any for context.
    most = max(len(reads), _REFERENCES_SHOWN)
    context = np.random.default_rng(seed).permutation(len(candidates))[:most]
    wanted = dict.fromkeys([*nearest.T.ravel().tolist(), *context.tolist()])
    shown = np.sort(candidates[list(wanted)[:most]])
    points = _lay_out(np.vstack([reads, references[shown]]), seed)
    # Between unit vectors, the distance gives the cosine, and is far cheaper to search by.
    best = candidates[nearest[:, 0]], 1 - distances[:, 0] ** 2 / 2
    return RegionMap(region, rows, points[: len(rows)], *best, shown, points[len(rows) :])


def _lay_out(vectors: np.ndarray, seed: int) -> np.ndarray:
    perplexity = min(_PERPLEXITY, (len(vectors) - 1) / 3)
    # t-SNE magnifies the rounding that differs with the number of threads.
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, angle=_ANGLE, random_state=seed).fit_transform(vectors)
