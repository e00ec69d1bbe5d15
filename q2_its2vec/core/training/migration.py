"""Bringing an outdated classifier up to date, by fitting it again from what it holds."""

import logging

import numpy as np

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.stored_inputs import StoredInputs
from q2_its2vec.core.training.class_weights import lineage_weights

log = logging.getLogger(__name__)


def fit_again(inputs: StoredInputs, n_jobs: int) -> Classifier:
    """Fit on a stored classifier's reference, settings, embedding and class weights."""
    log.warning(
        "This classifier is from an earlier q2-its2vec, so it is being fitted again from the "
        "reference that it holds. To do that only once, save the result with `qiime its2vec "
        "migrate-classifier` or, in Python, with HFTClassifier.save."
    )
    settings, reference, embedding, weights = inputs
    taxonomy, classes = reference.taxonomy, np.unique(reference.nodes)
    names = dict(zip(classes.tolist(), map(taxonomy.lineage, classes), strict=True))
    lineages = [names[node] for node in reference.nodes.tolist()]
    class_weight = None if weights is None else lineage_weights(taxonomy, classes, weights)
    return Classifier.fit(reference.sequences, lineages, settings, embedding, class_weight, n_jobs)
