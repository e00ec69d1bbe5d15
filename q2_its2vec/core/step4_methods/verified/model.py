"""The default method: hits propose taxa, and a network turns their features into probabilities."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.network import Network
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.step4_methods.outcomes import OUTCOMES, reweigh, stored_mix
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.step4_methods.verified.centroids import Centroids
from q2_its2vec.core.step4_methods.verified.features import FEATURES, feature_table
from q2_its2vec.core.step4_methods.verified.paths import best_paths, share_probabilities
from q2_its2vec.core.step4_methods.verified.proposals import Proposals, propose
from q2_its2vec.core.step4_methods.verified.separation import Separation
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.taxonomy.tree import species_rank


@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    """All that turns hits into the network's inputs."""

    searcher: Searcher
    centroids: Centroids
    separation: Separation

    def extract(self, hits: Hits) -> tuple[Proposals, np.ndarray]:
        """The taxa proposed for the reads, and a row of features for each."""
        members = self.searcher.reference.membership
        proposals = propose(members, hits)
        similarities = self.centroids.similarities(members, self.searcher.targets, hits, proposals)
        return proposals, feature_table(members, hits, proposals, similarities, self.separation)


@dataclass(frozen=True, eq=False)
class VerifiedModel:
    """A network, calibrated on one reference's features.

    Its outcomes are each `QueryKind` with a wrong name, and then each with a right one. It was
    trained on one mix of the kinds, and answers for `mix`.
    """

    extractor: FeatureExtractor
    network: Network
    trained_mix: np.ndarray
    mix: np.ndarray

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's best path and the probability of each name on it."""
        members = self.extractor.searcher.reference.membership
        proposals, features = self.extractor.extract(hits)
        ranks = proposals.ranks
        outcomes = self.network.distributions(features, ranks).reshape(-1, 2, len(QueryKind))
        probabilities, kinds = reweigh(
            proposals.starts, ranks, members.species, outcomes, self.mix / self.trained_mix
        )
        priors = np.ones(len(probabilities)) if weights is None else weights[proposals.nodes]
        tied = share_probabilities(proposals, probabilities, priors)
        paths = Paths.blank(len(hits.rows), members.ancestors.shape[1])._replace(query_kinds=kinds)
        best_paths(proposals, probabilities, tied, members.genus, paths)
        return paths

    def assuming(self, mix: np.ndarray) -> VerifiedModel:
        """The same model, for a sample of another mix."""
        return replace(self, mix=mix)

    def parts(self) -> Parts:
        """What is stored."""
        return (
            {"features": list(FEATURES), "mix": self.trained_mix}
            | prefixed("separation", self.extractor.separation.parts())
            | prefixed("centroids", self.extractor.centroids.parts())
            | prefixed("network", self.network.parts())
        )

    @classmethod
    def from_stored(
        cls, stored: Stored, searcher: Searcher, settings: FitSettings
    ) -> VerifiedModel:
        """Open a stored model, checking all that kernels rely on."""
        require(stored.value("features") == list(FEATURES), "the network's features")
        members, ranks = searcher.reference.membership, searcher.reference.taxonomy.rank_names
        centroids = Centroids.from_stored(stored.within("centroids"), members, species_rank(ranks))
        separation = Separation.from_stored(stored.within("separation"), len(members.nodes))
        network = Network.from_stored(stored.within("network"), len(FEATURES), len(ranks), OUTCOMES)
        mix = stored_mix(stored)
        return cls(FeatureExtractor(searcher, centroids, separation), network, mix, mix)
