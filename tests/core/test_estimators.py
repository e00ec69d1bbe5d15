import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from q2_its2vec import HFTClassifier, Its2Vec
from q2_its2vec.core import estimators
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.simulation import simulate_reference

SEQUENCES, LINEAGES = simulate_reference(n_species=20, strains=3)
X = SEQUENCES.strings()
# Spaced as Greengenes is, which must not make every prediction count as wrong.
Y = [lineage.replace(";", "; ") for lineage in LINEAGES]
LIGHT = {"k": 6, "dimensions": 16, "epochs": 1}


def forest(**more):
    return HFTClassifier("its2vec", trees=20, **LIGHT | more)


@pytest.fixture(scope="module")
def classifier():
    return forest(confidence=0.6).fit(X, Y)


@pytest.fixture(scope="module")
def vectors():
    return Its2Vec(**LIGHT).fit(X)


def test_the_docstrings_examples_run():
    result = doctest.testmod(estimators)
    assert result.attempted and not result.failed


def test_a_clone_has_the_parameters_and_is_not_fitted(classifier, vectors):
    assert is_classifier(classifier)
    for fitted, call in [(classifier, "predict"), (vectors, "transform")]:
        assert clone(fitted).get_params() == fitted.get_params()
        with pytest.raises(NotFittedError):
            getattr(clone(fitted), call)(X)


@pytest.mark.parametrize("scoring", [None, "f1_weighted"])
def test_cross_validation(scoring):
    assert cross_val_score(forest(confidence=None), X, Y, cv=3, scoring=scoring).min() > 0.85


def test_the_transformer_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(Its2Vec(**LIGHT), KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, {"its2vec__k": [1, (5, 6)]}, cv=3).fit(pd.Series(X), Y)
    assert search.best_params_ == {"its2vec__k": (5, 6)} and search.best_score_ > 0.9


def test_either_strand_has_the_same_vector(vectors):
    table = clone(vectors).set_output(transform="pandas").fit_transform(pd.Series(X))
    assert table.shape == (60, 16)
    assert np.array_equal(table, vectors.transform(SEQUENCES.flipped(True)))


@pytest.mark.parametrize("form", [np.array, tuple, iter, pd.Series, pd.DataFrame])
def test_sequences_come_in_any_container(classifier, form):
    assert np.array_equal(classifier.predict(form(X[:5])), classifier.predict(X[:5]))


def test_ids_come_from_an_index_or_from_scikit_bio(classifier):
    dna = pytest.importorskip("skbio").DNA
    expected = classifier.classify(pd.Series(X[:2], index=["001", "NA"]))
    assert list(expected.index) == ["001", "NA"]
    records = [dna(X[0], {"id": "001"}), dna(X[1], {"id": "NA"})]
    assert_frame_equal(classifier.classify(records), expected)
    assert_frame_equal(classifier.classify({"001": X[0].lower(), "NA": X[1]}), expected)


@pytest.mark.parametrize(
    "given, message",
    [(X[0], "one sequence a row"), ([X[0], np.nan], "neither text.*'1'"), (["ACG!"], "IUPAC")],
)
def test_what_is_no_list_of_sequences_is_refused(classifier, given, message):
    with pytest.raises(InputError, match=message):
        classifier.predict(given)


def test_series_in_different_orders_are_not_paired_by_position():
    with pytest.raises(InputError, match="different indexes"):
        forest().fit(pd.Series(X), pd.Series(Y)[::-1])


def test_no_reads_give_no_rows_and_no_references_an_error(classifier):
    assert classifier.classify([]).shape == (0, classifier.classify(X[:1]).shape[1])
    for estimator in (forest(), Its2Vec()):
        with pytest.raises(InputError, match="empty"):
            estimator.fit([], [])


def test_saving_and_pickling_change_nothing(classifier, tmp_path):
    classifier.save(tmp_path)
    loaded = HFTClassifier.load(tmp_path)
    assert loaded.confidence == 0.6
    for other in (loaded, pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(X, Y)):
        assert np.array_equal(other.predict(X), classifier.predict(X))


def test_a_fitted_transformer_supplies_the_vectors(vectors):
    fitted = HFTClassifier("its2vec", trees=20, confidence=None).fit(X, Y, embedding=vectors)
    assert fitted.classifier_.settings.embedding == vectors.embedding_.settings
    assert fitted.score(X, Y) > 0.9


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"method": "hftc"}, "directions"),
        ({"method": "its2vec", "k": 5}, "k 6, not 5"),
        ({"method": "its2vec", "dimensions": 8}, "dimensions 16, not 8"),
        ({"method": "its2vec", "features": "frequency"}, "no embedding"),
    ],
)
def test_an_embedding_that_does_not_suit_is_refused(vectors, settings, message):
    with pytest.raises(InputError, match=message):
        HFTClassifier(**settings).fit(X, Y, embedding=vectors)


def test_a_random_state_is_taken_as_scikit_learn_takes_it():
    def seed(random_state):
        return Its2Vec(random_state=random_state, **LIGHT).fit(X[:3]).embedding_.settings.seed

    shared = np.random.RandomState(1)
    assert seed(7) == 7 and seed(2**32 - 1) == seed(2**32 - 1)
    assert seed(shared) == seed(np.random.RandomState(1)) != seed(shared)
    assert len({seed(None) for _ in range(3)}) > 1


@pytest.mark.filterwarnings("error:Some weighted")
@pytest.mark.parametrize("class_weight", [dict.fromkeys(Y, 2.0), "balanced"])
def test_class_weights_serve_folds_that_lack_a_lineage(class_weight):
    estimator = forest(class_weight=class_weight, confidence=None)
    fold = (np.arange(3, len(X)), np.arange(len(X)))
    (score,) = cross_val_score(estimator, X, Y, cv=[fold], error_score="raise")
    assert score == pytest.approx(57 / 60)


def test_a_column_serves_for_sequences_and_for_lineages(classifier):
    fitted = clone(classifier).fit(np.array(X)[:, None], pd.DataFrame({"Taxon": Y}))
    assert np.array_equal(fitted.predict(X), classifier.predict(X))


@pytest.mark.parametrize("y", [None, dict(enumerate(Y))])
def test_what_is_no_list_of_lineages_is_refused(y):
    with pytest.raises(InputError, match="1d array of lineages"):
        forest().fit(X, y)


def test_an_iterator_is_both_fitted_and_transformed(vectors):
    assert np.array_equal(clone(vectors).fit_transform(iter(X)), vectors.transform(X))


def test_a_table_of_vectors_keeps_the_index():
    # scikit-learn 1.4 passes on the index of a DataFrame, but not that of a Series.
    sequences = pd.DataFrame({"sequence": X[:3]}, index=list("abc"))
    table = Its2Vec(**LIGHT).set_output(transform="pandas").fit_transform(sequences)
    assert list(table.index) == list("abc")
