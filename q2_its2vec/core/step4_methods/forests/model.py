"""The two papers' methods: Its2vec's one forest, and HFTC's hierarchy of forests."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests import published
from q2_its2vec.core.step4_methods.forests.calibration import Evidence, Features, gather_evidence
from q2_its2vec.core.step4_methods.forests.plan import describe, taxa_by_rank
from q2_its2vec.core.step4_methods.forests.voter import Voter
from q2_its2vec.core.step4_methods.forests.votes import last_taxa
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.step4_methods.verified.network import Network
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy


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
            paths = Paths.blank(*shares.shape)._replace(nodes=nodes, confidences=shares)
            paths.candidates[:, :, 0] = self.voter.reference.taxonomy.ancestors[nodes].clip(ROOT)
            paths.candidate_confidences[:, :, 0] = shares
            return paths
        reference = self.voter.reference
        choices, votes = self.voter.vote(hits, weights)
        evidence = gather_evidence(reference, hits, choices, votes, weights)
        ranks = reference.taxonomy.ranks[evidence.taxa]
        probabilities = self.network.probabilities(evidence.features, ranks)
        return _paths(reference.taxonomy, choices, evidence, probabilities)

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


def _paths(
    taxonomy: Taxonomy, choices: np.ndarray, evidence: Evidence, probabilities: np.ndarray
) -> Paths:
    """No taxon is likelier than its parent, and its siblings share what it leaves of that."""
    listed, nodes = choices != ROOT, last_taxa(choices)
    own, ceilings, tied = np.zeros((3, *choices.shape), np.float32)
    own[listed], ceilings[listed], tied[listed] = probabilities, evidence.ceilings, evidence.tied
    # Between taxa that both match the read exactly, the votes fall by chance.
    own = np.where(ceilings < 1, np.minimum(own.max(axis=2, keepdims=True), ceilings), own)
    chosen = np.minimum.accumulate(np.where(listed[:, :, 0], own[:, :, 0], 1), axis=1)
    left = np.insert(chosen[:, :-1], 0, 1, axis=1) - chosen
    own[:, :, 1:] *= (left / np.maximum(own[:, :, 1:].sum(axis=2), left + 1e-9))[:, :, None]
    own[:, :, 0] = chosen * listed[:, :, 0]
    order, taxa = np.argsort(-own, axis=2, kind="stable"), taxa_by_rank(taxonomy, nodes)
    return Paths.blank(*chosen.shape)._replace(
        nodes=nodes,
        confidences=np.take_along_axis(chosen, taxonomy.ranks[taxa], axis=1) * (taxa >= 0),
        tied=tied[:, :, 0].any(axis=1),
        candidates=np.take_along_axis(choices, order, axis=2),
        candidate_confidences=np.take_along_axis(own, order, axis=2),
    )
