"""Fitting the default method."""

import logging
from functools import partial

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.verified.model import FeatureExtractor, VerifiedModel
from q2_its2vec.core.training.centroids import fit_centroids
from q2_its2vec.core.training.network import fit_network
from q2_its2vec.core.training.queries import UNKNOWN, SimulatedQueries, Simulator, too_small
from q2_its2vec.core.vectors.embedding import Embedding

log = logging.getLogger(__name__)

# Short k-mers are few, and their vectors settle on this many bases of spacers.
_BASES_TO_EMBED = 500_000


def fit_verified(
    simulator: Simulator, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> VerifiedModel:
    """Train the network on the names proposed for simulated queries."""
    extractor = fit_extractor(simulator.searcher, settings, embedding, n_jobs)
    log.info("Searching with %s simulated queries", f"{simulator.usual_count:,}")
    queries = simulator.draw(simulator.usual_count, np.random.default_rng(settings.seed))
    examples = simulator.map_hits(partial(_examples, extractor), queries, n_jobs)
    features, ranks, right = map(np.concatenate, zip(*examples, strict=True))
    if right.all() or not right.any():
        raise too_small()
    log.info("Calibrating on %s proposed names", f"{len(right):,}")
    depth = len(simulator.searcher.reference.taxonomy.rank_names)
    return VerifiedModel(extractor, fit_network(features, ranks, right, depth, settings.seed))


def fit_extractor(
    searcher: Searcher, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> FeatureExtractor:
    """Add up the taxa's vectors; without an embedding, train one on a sample of the spacers."""
    if embedding is None:
        from q2_its2vec.core.training.word2vec import train_embedding  # gensim is slow to import

        codes, windows = searcher.targets.codes, searcher.targets.windows
        windows = np.random.default_rng(settings.seed).permutation(windows).reshape(-1, 2)
        windows = windows[: np.searchsorted(np.cumsum(np.diff(windows)), _BASES_TO_EMBED) + 1]
        spacers = Sequences.from_spans(codes, *windows.T)
        embedding = train_embedding(spacers, settings.embedding, n_jobs)
    log.info("Adding up each taxon's vectors")
    embedding = embedding.select(settings.k, settings.directions)
    return FeatureExtractor(searcher, fit_centroids(embedding, searcher, n_jobs))


def _examples(
    extractor: FeatureExtractor, queries: SimulatedQueries, hits: Hits
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features and rank of each proposal that can be judged, and whether it is right."""
    proposals, features = extractor.extract(hits)
    ranks = extractor.searcher.reference.taxonomy.ranks[proposals.nodes]
    truth = queries.truth[proposals.reads, ranks]
    known = truth != UNKNOWN
    return features[known], ranks[known], (truth == proposals.nodes)[known]
