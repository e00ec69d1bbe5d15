from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.storage import Stored
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.class_weights import lineage_weights, taxon_weights
from q2_its2vec.core.versions import METHOD_VERSIONS


def test_an_outdated_classifier_is_fitted_again_with_its_weights(
    method, quick_fit, small_reference, mixed_reads, monkeypatch
):
    sequences, lineages = small_reference
    weights = {lineage: 1 + number for number, lineage in enumerate(lineages)}
    fitted = quick_fit(sequences, lineages, class_weight=weights)
    # Nothing but the embedding is to be read of what the old version learned.
    parts = {
        name: part
        for name, part in fitted.parts().items()
        if "embedding" in name or not name.startswith(("model.", "gate."))
    }
    monkeypatch.setitem(METHOD_VERSIONS, method, METHOD_VERSIONS[method] + 1)
    migrated = Classifier.from_stored(Stored(parts))
    np.testing.assert_allclose(migrated.weights, fitted.weights)
    exact = replace(migrated, weights=fitted.weights)
    assert_frame_equal(exact.classify(mixed_reads), fitted.classify(mixed_reads))


def test_a_later_version_is_refused(method, fitted):
    parts = fitted.parts() | {"method_version": METHOD_VERSIONS[method] + 1}
    with pytest.raises(InputError, match="Upgrade q2-its2vec"):
        Classifier.from_stored(Stored(parts))


def test_weights_are_recovered_for_classes_at_any_depth():
    given = {"k__A": 1, "k__A;p__B": 2, "k__A;p__B;c__C": 0, "k__A;p__B;c__D": 8, "k__E;p__F": 4}
    taxonomy, nodes = Taxonomy.build(list(given))
    recovered = lineage_weights(taxonomy, np.unique(nodes), taxon_weights(list(given), given))
    assert recovered == pytest.approx(
        {name: weight / 3 for name, weight in given.items()}, abs=1e-9
    )
