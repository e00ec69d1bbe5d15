"""The default method: neighbours propose names, alignment checks them, trials calibrate them."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.searcher import BATCH
from q2_its2vec.core.step3_screen.gate import Gate, shuffled_spacers
from q2_its2vec.core.step4_methods.verified.examiner import (
    COLUMNS,
    SHORTEST_READ,
    Examiner,
    too_small,
)
from q2_its2vec.core.step4_methods.verified.network import Network
from q2_its2vec.core.step4_methods.verified.paths import choose_paths, share_probabilities
from q2_its2vec.core.step5_naming.assessment import Assessment, Reason
from q2_its2vec.core.storage import Parts, Stored, prefixed
from q2_its2vec.core.training.expected_accuracy import checked_outcomes, count_outcomes
from q2_its2vec.core.training.queries import (
    UNKNOWN,
    SimulatedQueries,
    share_with_strains,
    simulate_queries,
)
from q2_its2vec.core.vectors.embedding import Embedding

log = logging.getLogger(__name__)

# The customary bound of a species, 97% identity. It only words the reason for a stop.
_CLOSE_REFERENCE = 0.03
_TRIALS_OF_A_REFERENCE = 10
_TRIALS = (2000, 80_000)
_DECOYS = 3000
# A few simulated relatives join the real ones, of which a narrow reference has none this distant.
_SIMULATED_RELATIVES, _THEIR_DIVERGENCE = 200, 0.3


@dataclass(frozen=True, eq=False)
class VerifiedModel:
    """A searchable reference, and a network calibrated on it."""

    examiner: Examiner
    gate: Gate
    network: Network
    expected_accuracy: list[dict[str, Any]]

    @classmethod
    def fit(
        cls, reference: Reference, settings: FitSettings, embedding: Embedding | None, n_jobs: int
    ) -> VerifiedModel:
        """Calibrate on trials drawn from the reference, and test on further ones."""
        examiner = Examiner.fit(reference, settings, embedding, n_jobs)
        rng = np.random.default_rng(settings.seed)
        count = int(np.clip(_TRIALS_OF_A_REFERENCE * len(reference.nodes), *_TRIALS))
        log.info("Searching with %s trial reads", f"{count:,}")
        with_strains = share_with_strains(reference, examiner.searcher)
        trials = simulate_queries(reference, with_strains, count, rng)
        lessons = map_threads(partial(_lesson, examiner), trials.batches(BATCH), n_jobs)
        evidence, ranks, right, relatives = map(np.concatenate, zip(*lessons, strict=True))
        if right.all() or not right.any():
            raise too_small()
        log.info("Calibrating on %s proposed names", f"{len(right):,}")
        depth = len(reference.taxonomy.rank_names)
        network = Network.fit(evidence, ranks, right, depth, settings.seed)
        gate = _fit_gate(examiner, next(trials.reads.batches(_DECOYS)), relatives, rng)
        model = cls(examiner, gate, network, [])

        tests = simulate_queries(reference, with_strains, count // 4, rng)
        parts = map_threads(
            lambda trials: model._assess(trials.reads, 0, None, trials.left_out),
            tests.batches(BATCH),
            n_jobs,
        )
        answers = Assessment.concatenate(parts)
        return replace(model, expected_accuracy=count_outcomes(reference.taxonomy, tests, answers))

    def assess(self, reads: Sequences, strand: int, weights: np.ndarray | None) -> Assessment:
        """Find each read's best path and the probability of each name on it."""
        return self._assess(reads, strand, weights, None)

    def sub_classifiers(self) -> list[dict[str, Any]]:
        """The forests, of which this method has none."""
        return []

    def parts(self) -> Parts:
        """What is stored."""
        return (
            prefixed("centroids", self.examiner.centroids.parts())
            | prefixed("gate", self.gate.parts())
            | prefixed("network", self.network.parts())
            | {"expected": self.expected_accuracy}
        )

    @classmethod
    def from_stored(
        cls, stored: Stored, reference: Reference, settings: FitSettings
    ) -> VerifiedModel:
        """Open a stored model, checking all that kernels rely on."""
        depth = len(reference.taxonomy.rank_names)
        return cls(
            Examiner.from_stored(stored.within("centroids"), reference),
            Gate.from_stored(stored.within("gate")),
            Network.from_stored(stored.within("network"), COLUMNS, depth),
            checked_outcomes(stored.value("expected")),
        )

    def _assess(
        self, reads: Sequences, strand: int, weights: np.ndarray | None, left_out: np.ndarray | None
    ) -> Assessment:
        census = self.examiner.census
        hits, proposals, evidence, kinship = self.examiner.examine(reads, strand, left_out)
        probabilities = self.network.probabilities(evidence, census.ranks[proposals.nodes])
        priors = np.ones(len(probabilities)) if weights is None else weights[proposals.nodes]
        tied = share_probabilities(census, proposals, probabilities, priors)
        related = self.gate.probabilities(hits.distant, kinship)
        result = Assessment.unassigned(len(reads), census.ancestors.shape[1])
        choose_paths(census, proposals, probabilities, tied, related, result)

        short = reads.lengths < SHORTEST_READ
        result.nodes[short], result.confidences[short] = 0, 0
        result.reasons[short] = Reason.TOO_SHORT
        named = result.nodes > 0
        far = hits.nearest(hits.distances) > _CLOSE_REFERENCE
        is_its = hits.located & hits.spans.any(axis=(1, 2)) & ~short
        result.reasons[np.where(named, far, is_its)] = Reason.NO_CLOSE_REFERENCE
        edits, overlaps = hits.nearest(hits.edits), hits.nearest(hits.overlaps)
        result.strands[named] = hits.strands[named]
        result.nearest[named] = hits.nearest(hits.rows)[named]
        result.identities[named] = 1 - edits[named] / overlaps[named]
        return result


def _lesson(examiner: Examiner, trials: SimulatedQueries) -> tuple[np.ndarray, ...]:
    """The evidence, rank and verdict of each proposal that has one, and the reads' kinship."""
    _, proposals, evidence, kinship = examiner.examine(trials.reads, 0, trials.left_out)
    ranks = examiner.census.ranks[proposals.nodes]
    truth = trials.truth[proposals.reads, ranks]
    known = truth != UNKNOWN
    return evidence[known], ranks[known], (truth == proposals.nodes)[known], kinship


def _fit_gate(
    examiner: Examiner, reads: Sequences, relatives: np.ndarray, rng: np.random.Generator
) -> Gate:
    simulated = mutate(next(reads.batches(_SIMULATED_RELATIVES)), _THEIR_DIVERGENCE, rng)
    relatives = np.concatenate([relatives, examiner.examine(simulated, 0).kinship])
    decoys = examiner.examine(shuffled_spacers(reads, rng), 0).kinship
    if not len(relatives) or not len(decoys):
        raise too_small()
    return Gate.fit(relatives, decoys)
