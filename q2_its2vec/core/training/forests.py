"""Fitting the papers' methods."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.hierarchy import View
from q2_its2vec.core.step4_methods.forests.model import CalibratedModel, ForestModel
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.step4_methods.forests.views import Pieces, cut_pieces, view_of
from q2_its2vec.core.step4_methods.forests.voter import Voter
from q2_its2vec.core.training.held_out import calibrate
from q2_its2vec.core.training.hierarchy import Growth, fit_hierarchy
from q2_its2vec.core.training.plan import flat_plan, hierarchical_plan
from q2_its2vec.core.training.queries import Simulator
from q2_its2vec.core.vectors.embedding import Embedding

logger = logging.getLogger(__name__)

_BASES_TO_EMBED = 1_000_000
# Trees take turns to learn from whole spacers (None), their first so many bases, or their last,
# so that some of them suit a read that covers only part of a spacer.
_CUTS = (None, 90, None, 135, None, 60, -90, None, 90, None)


def fit_forests(
    simulator: Simulator, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> ForestModel:
    """Grow the forests and calibrate their votes; without an embedding, train one first."""
    features = fit_features(simulator.searcher, settings, embedding, n_jobs)
    grow = partial(grow_voter, settings=settings, features=features, n_jobs=n_jobs)
    if settings.as_published:
        return ForestModel(grow(simulator.searcher))
    network, mix = calibrate(simulator, grow, settings.seed, n_jobs)
    return CalibratedModel(grow(simulator.searcher), network, mix, mix)


def fit_features(
    searcher: Searcher, settings: FitSettings, embedding: Embedding | None, n_jobs: int
) -> MeanVectors | Frequencies:
    """What turns pieces into the forests' inputs. It learns nothing from the names."""
    needed, pieces = settings.embedding, _distinct_pieces(searcher, settings)
    if settings.features == "frequency":
        return Frequencies.fit(pieces, needed)
    if embedding is None:
        # A fit with a given embedding need not pay for importing gensim.
        from q2_its2vec.core.training.word2vec import train_embedding

        embedding = train_embedding(
            _sampled(pieces, settings), needed, n_jobs, not settings.as_published
        )
    embedding = embedding.select(needed.k, needed.directions)
    return MeanVectors.fit(pieces, embedding, whitened=not settings.as_published)


def grow_voter(
    searcher: Searcher, settings: FitSettings, features: MeanVectors | Frequencies, n_jobs: int
) -> Voter:
    """Grow every forest of the method on this reference."""
    cuts = (None,) if settings.as_published else _CUTS

    def views(pieces: Sequences, weight: np.ndarray) -> list[Callable[[], View]]:
        def view(cut: int | None) -> View:
            return view_of(_cut(pieces, cut), weight, features, settings, n_jobs)

        by_cut = {cut: partial(view, cut) for cut in cuts}
        return [by_cut[cut] for cut in cuts]

    regions = list(map(views, *_reference_pieces(searcher, settings)))
    growth = Growth(settings.trees, settings.max_features, settings.seed, settings.as_published)
    plan = _plan(searcher.reference, settings)
    hierarchy = fit_hierarchy(searcher.reference, plan, regions, growth, n_jobs)
    return Voter(searcher, settings, features, hierarchy)


def training_corpus(searcher: Searcher, settings: FitSettings) -> Sequences:
    """What a fit trains its embedding on, for those who want to share one between fits."""
    return _sampled(_distinct_pieces(searcher, settings), settings)


def _cut(pieces: Sequences, bases: int | None) -> Sequences:
    if bases is None:
        return pieces
    return pieces.cut(0, bases) if bases > 0 else pieces.cut(pieces.lengths + bases, pieces.lengths)


def _reference_pieces(searcher: Searcher, settings: FitSettings) -> Pieces:
    if settings.as_published:
        return Pieces.of([searcher.reference.sequences])
    targets = searcher.targets
    return cut_pieces(targets.codes, targets.windows, searcher.reference.has_one_spacer)


def _distinct_pieces(searcher: Searcher, settings: FitSettings) -> Sequences:
    """A repeat would cost training time and teach nothing; as published, it is kept."""
    ids, pieces = searcher.reference.sequences.ids, _reference_pieces(searcher, settings)
    unused = [ids[row] for row in np.flatnonzero(~pieces.weight.any(axis=0))]
    fault = f"no spacer of {SHORTEST_SPACER} unambiguous bases to train on: {listed(unused)}."
    if len(unused) == len(ids):
        raise InputError(f"The references have {fault}")
    if unused:
        logger.warning("Some references have %s", fault)
    every = Sequences.concatenate(pieces.sequences)
    if settings.as_published:
        return every
    rows = list(every.rows())
    return every.take(list({rows[row]: row for row in np.flatnonzero(pieces.weight)}.values()))


def _sampled(pieces: Sequences, settings: FitSettings) -> Sequences:
    if settings.as_published:
        return pieces
    rows = np.random.default_rng(settings.seed).permutation(len(pieces))
    return pieces.take(rows[: np.searchsorted(pieces.lengths[rows].cumsum(), _BASES_TO_EMBED) + 1])


def _plan(reference: Reference, settings: FitSettings) -> Step:
    if settings.method == "its2vec":
        return flat_plan(reference.taxonomy, reference.nodes)
    return hierarchical_plan(reference.taxonomy, reference.nodes, settings.min_classes)
