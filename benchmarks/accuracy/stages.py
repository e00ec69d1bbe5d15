"""The evidence on a batch of reads after each stage of the default method, and from two more."""

from collections.abc import Callable, Sized
from functools import partial

import numpy as np
from q2_its2vec.core.step4_methods.verified.examiner import Examiner
from sklearn.decomposition import PCA

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.alignment import align
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step4_methods.forests.model import ForestModel, training_corpus
from q2_its2vec.core.step4_methods.verified.features import neighbour_evidence
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals, propose
from q2_its2vec.core.training.word2vec import train_embedding

Evidence = tuple[Proposals, np.ndarray]
Stage = Callable[[Sequences], Evidence]

# The papers' own training takes many minutes, so theirs is cut to one k, one epoch and a sample.
PAPER_SETTINGS = FitSettings.resolve("hftc", k=7, k_higher=7, directions="forward", epochs=1)
PAPER_SPACERS = 10_000
_INDEX_K = 11
_NEAREST_VECTORS = 32


def index_alone(examiner: Examiner, reads: Sequences) -> Evidence:
    """Distances are estimated from the share of k-mers, as Mash does."""
    hits = examiner.searcher.propose(reads, 0, _nothing_hidden(reads))
    distances = np.clip(1 - hits.shares ** (1 / _INDEX_K), 0, 0.99 * FAR)
    hits.distances[:] = np.where(hits.rows >= 0, distances, FAR)
    hits.overlaps[:] = np.diff(hits.spans).sum(axis=1)
    hits.edits[:] = np.rint(distances * hits.overlaps)
    return _weigh(examiner.census, hits)


def aligned(examiner: Examiner, reads: Sequences, vectors: bool = False) -> Evidence:
    """Distances come from edit distance; each taxon's mean vector may be asked too."""
    hidden, census, targets = _nothing_hidden(reads), examiner.census, examiner.searcher.targets
    hits = examiner.searcher.propose(reads, 0, hidden)
    align(targets, hits)
    proposals, evidence = _weigh(census, hits)
    if vectors:
        alike = examiner.centroids.evidence(census, targets, hits, proposals, hidden)
        evidence = np.hstack([evidence, alike])
    return proposals, evidence


def product(examiner: Examiner, reads: Sequences) -> Evidence:
    """All that the default method gathers."""
    findings = examiner.examine(reads, 0)
    return findings.proposals, findings.evidence


def paper_stages(examiner: Examiner, reference: Reference, threads: int) -> tuple[Stage, Stage]:
    """The product with the forests' votes, and the product with the nearest reference vectors."""
    corpus = training_corpus(reference)
    sample = corpus.take(np.random.default_rng(0).permutation(len(corpus))[:PAPER_SPACERS])
    embedding = train_embedding(sample, PAPER_SETTINGS.embedding)
    model = ForestModel.fit(reference, PAPER_SETTINGS, embedding, threads)

    def vectors(sequences: Sequences) -> list[np.ndarray]:
        return [embedding.transform(piece) for piece in model.regions.cut(sequences, 0).sequences]

    known = vectors(reference.sequences)
    whitenings = [_whitener(each) for each in known]

    def units(regions: list[np.ndarray]) -> np.ndarray:
        return _unit(
            np.hstack([each(part) for each, part in zip(whitenings, regions, strict=True)])
        )

    known_units = units(known)

    def likeness(reads: Sequences) -> np.ndarray:
        return units(vectors(reads)) @ known_units.T

    return partial(_with_votes, examiner, model), partial(_with_nearest, examiner, likeness)


def _with_votes(examiner: Examiner, model: ForestModel, reads: Sequences) -> Evidence:
    proposals, evidence = product(examiner, reads)
    census, votes = examiner.census, model.assess(reads, 0, None)
    owners, ranks = proposals.reads, census.ranks[proposals.nodes]
    elected = census.ancestors[votes.nodes[owners], ranks] == proposals.nodes
    shares = np.sqrt(votes.confidences[owners, ranks])
    return proposals, np.column_stack([evidence, elected, shares * elected, shares * ~elected])


def _with_nearest(
    examiner: Examiner, likeness: Callable[[Sequences], np.ndarray], reads: Sequences
) -> Evidence:
    proposals, evidence = product(examiner, reads)
    census, cosines = examiner.census, likeness(reads)
    rows = np.argpartition(cosines, -_NEAREST_VECTORS)[:, -_NEAREST_VECTORS:]
    cosines = np.take_along_axis(cosines, rows, 1)[proposals.reads]
    taxa = census.ancestors[
        census.nodes[rows[proposals.reads]], census.ranks[proposals.nodes, None]
    ]
    own, last = taxa == proposals.nodes[:, None], cosines.min(axis=1, keepdims=True)
    best, rival = (np.where(each, cosines, last).max(axis=1) for each in (own, ~own & (taxa >= 0)))
    return proposals, np.column_stack([evidence, best, best - rival, np.sqrt(own.mean(axis=1))])


def _whitener(vectors: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Unit vectors with equal variance on every axis; a missing spacer stays zero."""
    axes = PCA(whiten=True).fit(vectors[vectors.any(axis=1)])
    return lambda each: _unit(axes.transform(each)) * each.any(axis=1, keepdims=True)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _nothing_hidden(reads: Sized) -> np.ndarray:
    return np.zeros((len(reads), 2), np.int64)


def _weigh(census: Census, hits: Hits) -> Evidence:
    proposals = propose(census, hits)
    return proposals, neighbour_evidence(census, hits, proposals, _nothing_hidden(hits.rows))
