"""All the evidence on a read, gathered stage by stage."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.gate import kinship_evidence
from q2_its2vec.core.step4_methods.verified import centroids
from q2_its2vec.core.step4_methods.verified import features as evidence
from q2_its2vec.core.step4_methods.verified.centroids import Centroids, reference_spacers
from q2_its2vec.core.step4_methods.verified.features import neighbour_evidence
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals, propose
from q2_its2vec.core.storage import Stored
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.core.vectors.embedding import Embedding

log = logging.getLogger(__name__)

SHORTEST_READ = 30
COLUMNS = evidence.COLUMNS + centroids.COLUMNS
# Short k-mers are few, and their vectors settle on this many bases of spacers.
_BASES_TO_EMBED = 500_000


def too_small() -> InputError:
    """The error for a reference that gives trials nothing to learn from."""
    return InputError(
        "The reference is too small to calibrate: it needs at least two names, and sequences "
        f"with at least {SHORTEST_READ} unambiguous bases outside the rRNA genes."
    )


class Findings(NamedTuple):
    """Reads' neighbours, the taxa proposed for them, and a row of evidence for each of those.

    `kinship` has a row for each distant read.
    """

    hits: Hits
    proposals: Proposals
    evidence: np.ndarray
    kinship: np.ndarray


@dataclass(frozen=True, eq=False)
class Examiner:
    """A reference, prepared for every stage."""

    census: Census
    searcher: Searcher
    centroids: Centroids

    @classmethod
    def fit(
        cls, reference: Reference, settings: FitSettings, embedding: Embedding | None, n_jobs: int
    ) -> Examiner:
        """Index the reference; without an embedding, train one on a sample of its spacers."""
        log.info("Indexing the references")
        census, searcher = Census.of(reference), Searcher(reference)
        bases = np.diff(searcher.targets.windows).sum(axis=(1, 2))
        if bases.max() < 2 * SHORTEST_READ:
            raise too_small()
        if embedding is None:
            from q2_its2vec.core.training.word2vec import (
                train_embedding,  # gensim is slow to import
            )

            rows = np.random.default_rng(settings.seed).permutation(len(census.nodes))
            rows = rows[: np.searchsorted(np.cumsum(bases[rows]), _BASES_TO_EMBED) + 1]
            spacers = (reference_spacers(searcher.targets, rows, side) for side in range(2))
            embedding = train_embedding(Sequences.concatenate(spacers), settings.embedding, n_jobs)
        embedding = embedding.select(settings.k, settings.directions)
        log.info("Adding up each taxon's vectors")
        species = species_rank(reference.taxonomy.rank_names)
        sums = Centroids.fit(embedding, census, searcher.targets, species, n_jobs)
        return cls(census, searcher, sums)

    @classmethod
    def from_stored(cls, stored: Stored, reference: Reference) -> Examiner:
        """Open stored centroids, and index the reference again."""
        census, searcher = Census.of(reference), Searcher(reference)
        species = species_rank(reference.taxonomy.rank_names)
        return cls(census, searcher, Centroids.from_stored(stored, census, species))

    def examine(
        self, reads: Sequences, strand: int, left_out: np.ndarray | None = None
    ) -> Findings:
        """Gather the evidence on each read, as if its range of `left_out` rows were not there."""
        if left_out is None:
            left_out = np.zeros((len(reads), 2), np.int64)
        hits = self.searcher.search(reads, strand, left_out)
        proposals = propose(self.census, hits)
        aligned = neighbour_evidence(self.census, hits, proposals, left_out)
        targets = self.searcher.targets
        alike = self.centroids.evidence(self.census, targets, hits, proposals, left_out)
        owners = proposals.reads
        of_distant = hits.distant[owners]
        likeness = np.zeros((len(reads), 2), np.float32)
        np.maximum.at(likeness, owners[of_distant], alike[of_distant, centroids.LIKENESS])
        kinship = kinship_evidence(hits, likeness)
        return Findings(hits, proposals, np.hstack([aligned, alike]), kinship)
