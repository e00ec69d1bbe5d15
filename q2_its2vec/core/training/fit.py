"""The order of a fit: the reference, its index, the gate, the method's model, and a test."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.identifiers import check_lineages
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.taxonomy.namesakes import reconcile
from q2_its2vec.core.training.class_weights import taxon_weights
from q2_its2vec.core.training.expected_accuracy import measure_accuracy
from q2_its2vec.core.training.forests import fit_forests
from q2_its2vec.core.training.gate import fit_gate
from q2_its2vec.core.training.queries import Simulator
from q2_its2vec.core.training.verified import fit_verified
from q2_its2vec.core.vectors.embedding import Embedding

log = logging.getLogger(__name__)


def fit_classifier(
    sequences: Sequences,
    lineages: Sequence[str],
    settings: FitSettings,
    embedding: Embedding | None,
    class_weight: Mapping[str, float] | None,
    n_jobs: int,
) -> Classifier:
    """Fit on sequences with one lineage each."""
    check_lineages(sequences.ids, lineages)
    if embedding is not None:
        settings.check_suits(embedding.settings)
    log.info("Fitting by the %s method on %s references", settings.method, f"{len(lineages):,}")
    reconciliation = reconcile(sequences, lineages)
    lineages = reconciliation.apply(lineages)
    reference = Reference.build(sequences, lineages)
    weights = None
    if class_weight is not None:
        weights = taxon_weights(lineages, reconciliation.apply_to_weights(class_weight))
    log.info("Indexing the references")
    simulator = Simulator(Searcher(reference))
    rng = np.random.default_rng([settings.seed, 1])
    gate = fit_gate(simulator, rng, n_jobs)
    fit_model = fit_verified if settings.method == "verified" else fit_forests
    model = fit_model(simulator, settings, embedding, n_jobs)
    classifier = Classifier(settings, simulator.searcher, gate, model, None, [], reconciliation)
    # Forests cannot unlearn the references that a simulated query hides.
    expected = (
        measure_accuracy(classifier, simulator, rng, n_jobs)
        if settings.method == "verified"
        else []
    )
    return replace(
        classifier,
        searcher=classifier.searcher.preferring(weights),
        weights=weights,
        expected_accuracy=expected,
    )
