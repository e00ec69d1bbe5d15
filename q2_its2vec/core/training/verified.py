"""Fitting the default method."""

import logging
from functools import partial

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import add_junk
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.verified.model import FeatureExtractor, VerifiedModel
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.core.training.calibration import Examples, trained_mix
from q2_its2vec.core.training.centroids import fit_centroids
from q2_its2vec.core.training.queries import UNKNOWN, SimulatedQueries, Simulator
from q2_its2vec.core.training.separation import measure_separation
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.quantization import thinned

log = logging.getLogger(__name__)

# Short k-mers are few, and their vectors settle on this many bases of spacers.
_BASES_TO_EMBED = 500_000
_FOLDS = 2
# Junk costs a read k-mers as random edits do, and would else mark it as a simulated strain.
_WITH_JUNK = 0.12


def fit_verified(
    simulator: Simulator, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> VerifiedModel:
    """Train the network on the names proposed for simulated queries."""
    extractor, queries, examples = training_examples(simulator, settings, embedding, n_jobs)
    rank_names = simulator.searcher.reference.taxonomy.rank_names
    mix = trained_mix([queries], species_rank(rank_names))
    return VerifiedModel(extractor, examples.fit(len(rank_names), settings.seed), mix, mix)


def training_examples(
    simulator: Simulator, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> tuple[FeatureExtractor, SimulatedQueries, Examples]:
    """The model's extractor, the simulated queries, and what the network learns from them.

    A whitening that has seen a query's label would betray it. So the classes are dealt into folds,
    and a query's features come from a whitening that was learned on the other folds.
    """
    searcher, nodes = simulator.searcher, simulator.searcher.reference.nodes
    vectors = embedding or word2vec_embedding(searcher, settings, n_jobs)
    vectors = vectors.select(settings.k, settings.directions)
    log.info("Measuring the gaps between species")
    separation = measure_separation(searcher, n_jobs)

    def extractor(learned_on: np.ndarray) -> FeatureExtractor:
        rows = thinned(np.flatnonzero(learned_on | ~learned_on.any()))
        return FeatureExtractor(
            searcher, fit_centroids(vectors, searcher, rows, n_jobs), separation
        )

    log.info("Searching with %s simulated queries", f"{simulator.usual_count:,}")
    rng = np.random.default_rng(settings.seed)
    queries = simulator.draw(simulator.usual_count, rng, evened=True)
    queries = queries._replace(reads=add_junk(queries.reads, _WITH_JUNK, rng))
    folds, batches = searcher.reference.membership.classes_before[:-1] % _FOLDS, []
    for fold in range(_FOLDS):
        examples = partial(_examples, extractor(folds != fold))
        batches += simulator.map_hits(
            examples, queries.take(np.flatnonzero(folds[queries.sources] == fold)), n_jobs
        )
    columns = map(np.concatenate, zip(*batches, strict=True))
    return extractor(np.ones(len(nodes), np.bool_)), queries, Examples(*columns)


def word2vec_embedding(searcher: Searcher, settings: FitSettings, n_jobs: int) -> Embedding:
    """Train on a sample of the references' spacers."""
    from q2_its2vec.core.training.word2vec import train_embedding  # gensim is slow to import

    codes, windows = searcher.targets.codes, searcher.targets.windows
    windows = np.random.default_rng(settings.seed).permutation(windows).reshape(-1, 2)
    windows = windows[: np.searchsorted(np.cumsum(np.diff(windows)), _BASES_TO_EMBED) + 1]
    return train_embedding(Sequences.from_spans(codes, *windows.T), settings.embedding, n_jobs)


def _examples(extractor: FeatureExtractor, queries: SimulatedQueries, hits: Hits) -> Examples:
    proposals, features = extractor.extract(hits)
    ranks, reads = proposals.ranks, proposals.reads
    truth = queries.truth[reads, ranks]
    columns = (
        features,
        ranks,
        truth == proposals.nodes,
        queries.kinds[reads],
        queries.weights[reads],
    )
    return Examples(*(column[truth != UNKNOWN] for column in columns))
