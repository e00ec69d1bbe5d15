"""Fitting the papers' methods."""

import logging

import numpy as np

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.motifs import SHORTEST_SPACER
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.model import ForestModel
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.step4_methods.forests.views import Pieces, cut_pieces, views_of
from q2_its2vec.core.training.hierarchy import Growth, fit_hierarchy
from q2_its2vec.core.training.plan import flat_plan, hierarchical_plan
from q2_its2vec.core.training.queries import Simulator
from q2_its2vec.core.vectors.embedding import Embedding

logger = logging.getLogger(__name__)


def fit_forests(
    simulator: Simulator, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> ForestModel:
    """Train on the reference's spacers; without an embedding, train one on them first."""
    reference, pieces = simulator.searcher.reference, _reference_pieces(simulator.searcher)
    features = _fit_features(_corpus(reference, pieces), settings, embedding, n_jobs)
    views = views_of(pieces, features, settings, n_jobs)
    growth = Growth(settings.trees, settings.max_features, settings.seed)
    if settings.method == "hftc":
        # With many features a split, Gini peels off one class at a time and loses the genera.
        growth = growth._replace(criterion="entropy")
    plan = _plan(reference, settings)
    hierarchy = fit_hierarchy(reference.taxonomy, plan, reference.nodes, views, growth, n_jobs)
    return ForestModel(reference, settings, features, hierarchy)


def training_corpus(searcher: Searcher) -> Sequences:
    """What a fit trains its embedding on, for those who want to share one between fits."""
    return _corpus(searcher.reference, _reference_pieces(searcher))


def _reference_pieces(searcher: Searcher) -> Pieces:
    targets = searcher.targets
    return cut_pieces(targets.codes, targets.windows, searcher.reference.has_one_spacer)


def _corpus(reference: Reference, pieces: Pieces) -> Sequences:
    """The distinct pieces, since a repeat would cost training time and teach nothing."""
    unused = [reference.sequences.ids[row] for row in np.flatnonzero(~pieces.weight.any(axis=0))]
    fault = f"no spacer of {SHORTEST_SPACER} unambiguous bases to train on: {listed(unused)}."
    if len(unused) == len(reference.sequences):
        raise InputError(f"The references have {fault}")
    if unused:
        logger.warning("Some references have %s", fault)
    every = Sequences.concatenate(pieces.sequences)
    rows = list(every.rows())
    return every.take(list({rows[row]: row for row in np.flatnonzero(pieces.weight)}.values()))


def _fit_features(
    corpus: Sequences, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> MeanVectors | Frequencies:
    needed = settings.embedding
    if settings.features == "frequency":
        return Frequencies.fit(corpus, needed)
    if embedding is None:
        # A fit with a given embedding need not pay for importing gensim.
        from q2_its2vec.core.training.word2vec import train_embedding

        embedding = train_embedding(corpus, needed, n_jobs)
    return MeanVectors.fit(corpus, embedding.select(needed.k, needed.directions))


def _plan(reference: Reference, settings: FitSettings) -> Step:
    if settings.method == "its2vec":
        return flat_plan(reference.taxonomy, reference.nodes)
    return hierarchical_plan(reference.taxonomy, reference.nodes, settings.min_classes)
