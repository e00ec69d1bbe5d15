"""The two papers' methods: Its2vec's one forest, and HFTC's hierarchy of forests."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import describe
from q2_its2vec.core.step4_methods.forests.views import cut_pieces, kmer_lengths, views_of
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.storage import Parts, Stored, prefixed


@dataclass(frozen=True, eq=False)
class ForestModel:
    """Forests for each region, which vote together on a read that covers both."""

    reference: Reference
    settings: FitSettings
    features: MeanVectors | Frequencies
    hierarchy: Hierarchy

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's path, with the share of votes within each taxon on it as the confidence."""
        nodes, shares = self.hierarchy.vote(self._views(hits), weights)
        return Paths.blank(*shares.shape)._replace(nodes=nodes, confidences=shares)

    def sub_classifiers(self) -> list[dict[str, Any]]:
        """Each one's name, parent, rank, classes and sequences, parents first."""
        return describe(self.hierarchy.plan, self.reference.taxonomy, self.reference.nodes)

    def score_sub_classifiers(self, hits: Hits, nodes: np.ndarray) -> np.ndarray:
        """For each sub-classifier, count the reads of its own classes and those it gets right.

        `nodes` is each read's true class in this model's taxonomy. Any other value counts nowhere.
        """
        return self.hierarchy.score_steps(self._views(hits), nodes)

    def first_trees(self, trees: int) -> ForestModel:
        """The model that a fit with fewer trees would have given."""
        settings = replace(self.settings, trees=min(trees, self.settings.trees))
        return replace(self, settings=settings, hierarchy=self.hierarchy.first_trees(trees))

    def parts(self) -> Parts:
        """What is stored."""
        return prefixed("features", self.features.parts()) | prefixed(
            "forests", self.hierarchy.parts()
        )

    @classmethod
    def from_stored(cls, stored: Stored, searcher: Searcher, settings: FitSettings) -> ForestModel:
        """Open a stored model, checking all that kernels rely on."""
        reference = searcher.reference
        kind = MeanVectors if settings.features == "embedding" else Frequencies
        features = kind.from_stored(stored.within("features"), settings.embedding)
        higher, species = (sum(features.widths[k] for k in ks) for ks in kmer_lengths(settings))
        views = 1 if reference.has_one_spacer else 2
        hierarchy = Hierarchy.from_stored(
            stored.within("forests"), reference, views, (higher, species)
        )
        return cls(reference, settings, features, hierarchy)

    def _views(self, hits: Hits) -> list[View]:
        pieces = cut_pieces(hits.codes, hits.windows, self.reference.has_one_spacer)
        return views_of(pieces, self.features, self.settings)
