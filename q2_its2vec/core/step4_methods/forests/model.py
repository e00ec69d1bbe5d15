"""The two papers' methods: Its2vec's one forest, and HFTC's hierarchy of forests."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.motifs import SHORTEST_SPACER
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.forest import Growth
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import Step, describe, flat_plan, hierarchical_plan
from q2_its2vec.core.step4_methods.forests.regions import Pieces, Regions
from q2_its2vec.core.step5_naming.assessment import Assessment, Reason
from q2_its2vec.core.storage import Parts, Stored, prefixed
from q2_its2vec.core.vectors.embedding import Embedding

logger = logging.getLogger(__name__)

_BATCH = 2_000


@dataclass(frozen=True, eq=False)
class ForestModel:
    """Forests for each region, which vote together on a read that covers both."""

    reference: Reference
    settings: FitSettings
    regions: Regions
    features: MeanVectors | Frequencies
    hierarchy: Hierarchy

    @classmethod
    def fit(
        cls, reference: Reference, settings: FitSettings, embedding: Embedding | None, n_jobs: int
    ) -> ForestModel:
        """Train on the reference's spacers; without an embedding, train one on them first."""
        regions = Regions.fit(reference.sequences)
        pieces = regions.cut(reference.sequences, strand=1)
        features = _fit_features(_corpus(reference, pieces), settings, embedding, n_jobs)
        views = _views(pieces, features, settings, n_jobs)
        growth = Growth(settings.trees, settings.max_features, settings.seed)
        if settings.method == "hftc":
            # With many features a split, Gini peels off one class at a time and loses the genera.
            growth = growth._replace(criterion="entropy")
        plan = _plan(reference, settings)
        hierarchy = Hierarchy.fit(reference.taxonomy, plan, reference.nodes, views, growth, n_jobs)
        return cls(reference, settings, regions, features, hierarchy)

    def assess(self, reads: Sequences, strand: int, weights: np.ndarray | None) -> Assessment:
        """Each read's path, with the share of votes within each taxon on it as the confidence."""
        pieces = self.regions.cut(reads, strand)
        nodes, shares = self.hierarchy.vote(_views(pieces, self.features, self.settings), weights)
        assessment = Assessment.unassigned(*shares.shape)._replace(nodes=nodes, confidences=shares)
        voted = pieces.weight.any(axis=0)
        assessment.strands[voted] = pieces.strands[voted]
        assessment.reasons[~voted] = Reason.NO_CLOSE_REFERENCE
        assessment.reasons[pieces.too_short] = Reason.TOO_SHORT
        return assessment

    def sub_classifiers(self) -> list[dict[str, Any]]:
        """Each one's name, parent, rank, classes and sequences, parents first."""
        return describe(self.hierarchy.plan, self.reference.taxonomy, self.reference.nodes)

    def score_sub_classifiers(self, reads: Sequences, nodes: np.ndarray) -> np.ndarray:
        """For each sub-classifier, count the reads of its own classes and those it gets right.

        Parameters
        ----------
        reads
            On either strand.
        nodes
            Each read's true class in this model's taxonomy. Any other value counts nowhere.
        """
        views = _views(self.regions.cut(reads, strand=0), self.features, self.settings)
        return self.hierarchy.score_steps(views, nodes)

    def first_trees(self, trees: int) -> ForestModel:
        """The model that a fit with fewer trees would have given."""
        settings = replace(self.settings, trees=min(trees, self.settings.trees))
        return replace(self, settings=settings, hierarchy=self.hierarchy.first_trees(trees))

    def parts(self) -> Parts:
        """What is stored."""
        return (
            prefixed("regions", self.regions.parts())
            | prefixed("features", self.features.parts())
            | prefixed("forests", self.hierarchy.parts())
        )

    @classmethod
    def from_stored(
        cls, stored: Stored, reference: Reference, settings: FitSettings
    ) -> ForestModel:
        """Open a stored model, checking all that kernels rely on."""
        regions = Regions.from_stored(stored.within("regions"))
        kind = MeanVectors if settings.features == "embedding" else Frequencies
        features = kind.from_stored(stored.within("features"), settings.embedding)
        higher, species = (sum(features.widths[k] for k in ks) for ks in _lengths(settings))
        hierarchy = Hierarchy.from_stored(
            stored.within("forests"),
            reference.taxonomy,
            _plan(reference, settings),
            len(regions),
            (higher, species),
        )
        return cls(reference, settings, regions, features, hierarchy)


def training_corpus(reference: Reference) -> Sequences:
    """What a fit trains its embedding on, for those who want to share one between fits."""
    return _corpus(reference, Regions.fit(reference.sequences).cut(reference.sequences, strand=1))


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
        # Classifying must not pay for importing gensim.
        from q2_its2vec.core.training.word2vec import train_embedding

        embedding = train_embedding(corpus, needed, n_jobs)
    return MeanVectors.fit(corpus, embedding.select(needed.k, needed.directions))


def _plan(reference: Reference, settings: FitSettings) -> Step:
    if settings.method == "its2vec":
        return flat_plan(reference.taxonomy, reference.nodes)
    return hierarchical_plan(reference.taxonomy, reference.nodes, settings.min_classes)


def _lengths(settings: FitSettings) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The k of the forests that choose a branch, and of those that choose a class."""
    return () if settings.method == "its2vec" else settings.k_higher, settings.k


def _views(
    pieces: Pieces, features: MeanVectors | Frequencies, settings: FitSettings, n_jobs: int = 1
) -> list[View]:
    k_of_column = np.repeat(list(features.widths), list(features.widths.values()))
    columns = [np.isin(k_of_column, lengths) for lengths in _lengths(settings)]
    views = []
    for sequences, weight in zip(pieces.sequences, pieces.weight, strict=True):
        higher, species = (np.empty((len(weight), wanted.sum()), np.uint8) for wanted in columns)
        batches = map_threads(features.levels, sequences.batches(_BATCH), n_jobs)
        for number, levels in enumerate(batches):
            rows = slice(number * _BATCH, (number + 1) * _BATCH)
            higher[rows], species[rows] = (levels.compress(wanted, axis=1) for wanted in columns)
        views.append(View(higher, species, weight))
    return views
