"""scikit-learn's own checks. Those that make numeric data get a sequence for each row of it."""

import zlib

import numpy as np
import pytest
import sklearn.utils
from sklearn.utils import estimator_checks

from q2_its2vec import HFTClassifier, Its2Vec
from q2_its2vec.core.simulation import simulate_reference

SEQUENCES = simulate_reference(n_species=20, strains=1)[0].strings()
LIGHT = {"k": 4, "dimensions": 8, "epochs": 1}

WITHOUT_DATA = """
    estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types mixin_order
    do_not_raise_errors_in_init_or_set_params no_attributes_set_in_init
    parameters_default_constructible get_params_invariance set_params
"""
WITH_DATA = """
    estimators_fit_returns_self estimators_overwrite_params dont_overwrite_parameters
    dict_unchanged fit_score_takes_y fit_check_is_fitted fit_idempotent estimators_pickle
    pipeline_consistency methods_subset_invariance methods_sample_order_invariance
"""


def as_sequences(X):
    return [SEQUENCES[zlib.crc32(row.tobytes()) % len(SEQUENCES)] for row in np.asarray(X)]


class NumericVectors(Its2Vec):
    def fit(self, X, y=None):
        return super().fit(as_sequences(X))

    def transform(self, X):
        return super().transform(as_sequences(X))


class NumericClassifier(HFTClassifier):
    def fit(self, X, y):
        return super().fit(as_sequences(X), [f"k__Fungi;g__Genus{label}" for label in y])

    def predict(self, X):
        return np.array([zlib.crc32(name.encode()) for name in super().predict(as_sequences(X))])


def run(name, estimator):
    if not hasattr(estimator_checks, f"check_{name}"):
        pytest.skip("this scikit-learn has no such check")
    getattr(estimator_checks, f"check_{name}")(type(estimator).__name__, estimator)


@pytest.mark.parametrize("kind", [Its2Vec, HFTClassifier])
@pytest.mark.parametrize("name", WITHOUT_DATA.split())
def test_checks_without_data(name, kind):
    run(name, kind())


@pytest.mark.parametrize("name", [*WITH_DATA.split(), "transformers_unfitted"])
def test_checks_of_the_transformer(name):
    run(name, NumericVectors(**LIGHT))


@pytest.mark.parametrize("name", [*WITH_DATA.split(), "estimators_unfitted"])
def test_checks_of_the_classifier(name):
    run(name, NumericClassifier("its2vec", trees=5, confidence=None, **LIGHT))


@pytest.mark.parametrize("kind", [Its2Vec, HFTClassifier])
def test_the_tags_declare_strings_and_no_table(kind):
    if hasattr(sklearn.utils, "get_tags"):
        tags = sklearn.utils.get_tags(kind()).input_tags
        assert tags.string and not tags.two_d_array
    else:
        assert kind()._get_tags()["X_types"] == ["string"]
