"""The two papers' methods: Its2vec's one forest, and HFTC's hierarchy of forests."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests import published
from q2_its2vec.core.step4_methods.forests.calibration import Features, gather_evidence
from q2_its2vec.core.step4_methods.forests.plan import describe, taxa_by_rank
from q2_its2vec.core.step4_methods.forests.voter import Voter
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.step4_methods.verified.network import Network
from q2_its2vec.core.storage import Parts, Stored, prefixed, require


@dataclass(frozen=True, eq=False)
class ForestModel:
    """Forests that choose the names and, unless as published, a network that calibrates them."""

    voter: Voter
    network: Network | None

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's path, with each name's probability or, as published, its share of votes."""
        if self.network is None:
            (view,) = self.voter.views(hits)
            nodes, shares = published.vote(self.voter.hierarchy, view, weights)
            return Paths.blank(*shares.shape)._replace(nodes=nodes, confidences=shares)
        reference = self.voter.reference
        taxonomy = reference.taxonomy
        nodes, votes = self.voter.vote(hits, weights)
        evidence = gather_evidence(reference, hits, votes, nodes, weights)
        ranks = taxonomy.ranks[evidence.taxa]
        named = np.ones((len(nodes), len(taxonomy.rank_names)), np.float32)
        probabilities = self.network.probabilities(evidence.features, ranks)
        named[evidence.reads, ranks] = np.minimum(probabilities, evidence.ceilings)
        taxa = taxa_by_rank(taxonomy, nodes)
        falling = np.minimum.accumulate(named, axis=1)
        confidences = np.take_along_axis(falling, taxonomy.ranks[taxa], axis=1) * (taxa >= 0)
        paths = Paths.blank(*named.shape)._replace(nodes=nodes, confidences=confidences)
        paths.tied[evidence.reads[evidence.tied]] = True
        return paths

    def sub_classifiers(self) -> list[dict[str, Any]]:
        """Each one's name, parent, rank, classes and sequences, parents first."""
        reference = self.voter.reference
        return describe(self.voter.hierarchy.plan, reference.taxonomy, reference.nodes)

    def parts(self) -> Parts:
        """What is stored."""
        if self.network is None:
            return self.voter.parts()
        network = self.network.parts() | {"features": list(Features._fields)}
        return self.voter.parts() | prefixed("network", network)

    @classmethod
    def from_stored(cls, stored: Stored, searcher: Searcher, settings: FitSettings) -> ForestModel:
        """Open a stored model, checking all that kernels rely on."""
        voter = Voter.from_stored(stored, searcher, settings)
        if settings.as_published:
            return cls(voter, None)
        names, stored = list(Features._fields), stored.within("network")
        require(stored.value("features") == names, "the network's features")
        depth = len(searcher.reference.taxonomy.rank_names)
        return cls(voter, Network.from_stored(stored, len(names), depth))
