"""The two papers' methods: Its2vec's one forest, and HFTC's hierarchy of forests."""

from __future__ import annotations

from dataclasses import dataclass, replace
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
from q2_its2vec.core.step4_methods.network import Network
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.step4_methods.outcomes import OUTCOMES, reweigh, stored_mix
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.storage import Parts, Stored, prefixed, require
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy, species_rank


@dataclass(frozen=True, eq=False)
class ForestModel:
    """Forests whose confidence is their share of votes, as published."""

    voter: Voter

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's class with most votes, and the share of votes within each taxon above it."""
        (view,) = self.voter.views(hits)
        nodes, shares = published.vote(self.voter.hierarchy, view, weights)
        paths = Paths.blank(*shares.shape)._replace(nodes=nodes, confidences=shares)
        paths.candidates[:, :, 0] = self.voter.reference.taxonomy.ancestors[nodes].clip(ROOT)
        paths.candidate_confidences[:, :, 0] = shares
        return paths

    def sub_classifiers(self) -> list[dict[str, Any]]:
        """Each one's name, parent, rank, classes and sequences, parents first."""
        reference = self.voter.reference
        return describe(self.voter.hierarchy.plan, reference.taxonomy, reference.nodes)

    def parts(self) -> Parts:
        """What is stored."""
        return self.voter.parts()

    @classmethod
    def from_stored(cls, stored: Stored, searcher: Searcher, settings: FitSettings) -> ForestModel:
        """Open a stored model of either kind, checking all that kernels rely on."""
        voter = Voter.from_stored(stored, searcher, settings)
        if settings.as_published:
            return ForestModel(voter)
        names, depth = list(Features._fields), len(searcher.reference.taxonomy.rank_names)
        require(stored.value("network.features") == names, "the network's features")
        network = Network.from_stored(stored.within("network"), len(names), depth, OUTCOMES)
        mix = stored_mix(stored)
        return CalibratedModel(voter, network, mix, mix)


@dataclass(frozen=True, eq=False)
class CalibratedModel(ForestModel):
    """Forests that choose the names, and a network like the default method's that rates them."""

    network: Network
    trained_mix: np.ndarray
    mix: np.ndarray

    def choose_paths(self, hits: Hits, weights: np.ndarray | None) -> Paths:
        """Each read's path by weighted votes, and the probability of each name on it."""
        taxonomy = self.voter.reference.taxonomy
        choices, votes = self.voter.vote(hits, weights)
        evidence = gather_evidence(self.voter.reference, hits, choices, votes, weights)
        ranks = taxonomy.ranks[evidence.taxa]
        probabilities, kinds = reweigh(
            np.searchsorted(evidence.reads, np.arange(len(choices) + 1)),
            ranks,
            species_rank(taxonomy.rank_names),
            self.network.distributions(evidence.features, ranks).reshape(-1, 2, len(QueryKind)),
            self.mix / self.trained_mix,
        )
        return _paths(taxonomy, choices, evidence, probabilities)._replace(query_kinds=kinds)

    def assuming(self, mix: np.ndarray) -> CalibratedModel:
        """The same model, for a sample of another mix."""
        return replace(self, mix=mix)

    def parts(self) -> Parts:
        """What is stored."""
        network = self.network.parts() | {"features": list(Features._fields)}
        return self.voter.parts() | prefixed("network", network) | {"mix": self.trained_mix}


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
