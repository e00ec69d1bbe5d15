"""scikit-learn estimators over the embedding and the classifier."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from q2_its2vec.core import storage
from q2_its2vec.core.classifier import KIND, Classifier, learn_embedding
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_SEED
from q2_its2vec.core.sequences.containers import as_sequences, one_column
from q2_its2vec.core.sequences.identifiers import check_lineages
from q2_its2vec.core.settings import (
    DEFAULT_CONFIDENCE,
    DEFAULT_METHOD,
    DEFAULT_ORIENTATION,
    DEFAULT_SEED,
    UNUSED,
    EmbeddingSettings,
    FitSettings,
)
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.core.taxonomy.lineages import tidy_lineage
from q2_its2vec.core.threads import thread_count
from q2_its2vec.core.training.class_weights import completed_weights

_EMBEDDING = EmbeddingSettings.resolve()


RandomState = int | np.random.RandomState | None


def _lineages_for(X: Any, y: Any) -> list[str]:
    X, y = one_column(X), one_column(y)
    if y is None or isinstance(y, str | pd.DataFrame | Mapping):
        raise InputError("y should be a 1d array of lineages, one for each sequence.")
    # scikit-learn pairs rows by position, which for two Series of IDs would mislabel silently.
    both_indexed = isinstance(X, pd.Series) and isinstance(y, pd.Series)
    if both_indexed and not X.index.equals(y.index):
        raise InputError("The sequences and lineages have different indexes: use y.loc[X.index].")
    return list(y)


def _seed(random_state: Any) -> Any:
    """A whole number is the plugin's seed; None and a RandomState draw one, as in scikit-learn."""
    if isinstance(random_state, Integral) and int(random_state) <= MAX_SEED:
        return random_state
    return check_random_state(random_state).randint(MAX_SEED)


def _settings_of(estimator: BaseEstimator, kind: Any) -> dict[str, Any]:
    names = {field.name for field in fields(kind)} - {"seed"}
    seed = _seed(estimator.random_state)
    return {name: getattr(estimator, name) for name in names} | {"seed": seed}


class _SequenceEstimator(BaseEstimator):
    """Declares that X is a list of strings, and no table of numbers."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _more_tags(self) -> dict[str, Any]:
        # Before scikit-learn 1.6.
        return {"X_types": ["string"]}


class Its2Vec(TransformerMixin, _SequenceEstimator):
    """Turn sequences into vectors: the mean of their k-mers' word2vec vectors.

    Parameters
    ----------
    k, stride, dimensions, window, epochs, min_count, directions, random_state, n_jobs
        As in ``qiime its2vec fit-embedding``. `k` is one length or several.

    Attributes
    ----------
    embedding_ : Embedding
        The trained vectors.

    Examples
    --------
    >>> sequences = ["ACGTTGCAAGGCTTAACCGT", "TTGCAAGGCTAAACCGTACG"]
    >>> Its2Vec(k=3, dimensions=8).fit_transform(sequences).shape
    (2, 8)
    """

    def __init__(
        self,
        *,
        k: int | Iterable[int] = _EMBEDDING.k,
        stride: int = _EMBEDDING.stride,
        dimensions: int = _EMBEDDING.dimensions,
        window: int = _EMBEDDING.window,
        epochs: int = _EMBEDDING.epochs,
        min_count: int = _EMBEDDING.min_count,
        directions: str = _EMBEDDING.directions,
        random_state: RandomState = DEFAULT_SEED,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.stride = stride
        self.dimensions = dimensions
        self.window = window
        self.epochs = epochs
        self.min_count = min_count
        self.directions = directions
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Its2Vec:
        """Learn the vectors from sequences on either strand; `y` is ignored."""
        settings = EmbeddingSettings.resolve(**_settings_of(self, EmbeddingSettings))
        self.embedding_ = learn_embedding(as_sequences(X), settings, thread_count(self.n_jobs))
        return self

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray:
        """Learn the vectors, and return a row for each sequence."""
        rows = list(X) if isinstance(X, Iterator) else X
        return self.fit(rows).transform(rows)

    def transform(self, X: Any) -> np.ndarray:
        """Return a row for each sequence, turned forward first if an rRNA gene shows its strand."""
        check_is_fitted(self)
        sequences = as_sequences(X)
        forward = sequences.flipped(find_spacers(sequences).strands < 0)
        return self.embedding_.transform(forward, thread_count(self.n_jobs))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the columns that `transform` returns."""
        check_is_fitted(self)
        return np.array([f"its2vec{column}" for column in range(self.embedding_.width)], object)


class HFTClassifier(ClassifierMixin, _SequenceEstimator):
    """Name ITS sequences by a reference of sequences and lineages.

    Parameters
    ----------
    method, k, k_higher, stride, dimensions, window, epochs, min_count, directions, features, \
trees, max_features, min_classes, as_published, random_state, n_jobs
        As in ``qiime its2vec fit-classifier``. None takes the method's default.
    class_weight : mapping of str to float or "balanced", optional
        Prior weights of lineages; one that is left out weighs 1. "balanced" weighs each by the
        inverse of its number of sequences.
    confidence : float or None
        Lineages are cut at the deepest rank that reaches it. None cuts nothing.
    read_orientation : {"auto", "both", "same", "reverse-complement"}
        The first two decide the strand per read.
    novelty : float, "estimate" or None
        The share of reads whose species the reference lacks. None is the share of the fit.

    Attributes
    ----------
    classifier_ : Classifier
        The fitted model and its reference.
    classes_ : numpy.ndarray
        The distinct lineages of the reference, with one for a taxon that it has under several.

    Examples
    --------
    >>> from q2_its2vec.core.simulation import simulate_reference
    >>> sequences, lineages = simulate_reference()
    >>> classifier = HFTClassifier().fit(sequences.strings(), lineages)
    >>> classifier.predict(["N" * 200]).tolist()
    ['Unassigned']
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        k: int | Iterable[int] | None = None,
        k_higher: int | Iterable[int] | None = None,
        stride: int | None = None,
        dimensions: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        min_count: int | None = None,
        directions: str | None = None,
        features: str | None = None,
        trees: int | None = None,
        max_features: int | str | None = None,
        min_classes: int | None = None,
        as_published: bool = False,
        class_weight: Mapping[str, float] | str | None = None,
        confidence: float | None = DEFAULT_CONFIDENCE,
        read_orientation: str = DEFAULT_ORIENTATION,
        novelty: float | str | None = None,
        random_state: RandomState = DEFAULT_SEED,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.k_higher = k_higher
        self.stride = stride
        self.dimensions = dimensions
        self.window = window
        self.epochs = epochs
        self.min_count = min_count
        self.directions = directions
        self.features = features
        self.trees = trees
        self.max_features = max_features
        self.min_classes = min_classes
        self.as_published = as_published
        self.class_weight = class_weight
        self.confidence = confidence
        self.read_orientation = read_orientation
        self.novelty = novelty
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Iterable[str], embedding: Its2Vec | None = None) -> HFTClassifier:
        """Fit on sequences and their lineages, with the vectors of a fitted `Its2Vec` if given."""
        if embedding is not None:
            check_is_fitted(embedding)
        vectors = None if embedding is None else embedding.embedding_
        trained = None if vectors is None else vectors.settings
        settings = FitSettings.requested(trained=trained, **_settings_of(self, FitSettings))
        lineages, threads = _lineages_for(X, y), thread_count(self.n_jobs)
        sequences = as_sequences(X)
        check_lineages(sequences.ids, lineages)
        weights = completed_weights(lineages, self.class_weight)
        self.classifier_ = Classifier.fit(sequences, lineages, settings, vectors, weights, threads)
        self.classes_ = np.array(
            sorted(set(self.classifier_.reconciliation.apply(lineages))), object
        )
        return self

    def classify(self, X: Any) -> pd.DataFrame:
        """Return the table of ``qiime its2vec classify``: taxon, confidence and evidence."""
        check_is_fitted(self)
        return self.classifier_.classify(
            as_sequences(X),
            self.confidence,
            self.read_orientation,
            thread_count(self.n_jobs),
            novelty=self.novelty,
        )

    def predict(self, X: Any) -> np.ndarray:
        """Return each sequence's lineage; a whole one is spaced as in `y`, so that scores hold."""
        taxa = self.classify(X)[TAXON]
        labels = {tidy_lineage(label): label for label in self.classes_}
        return np.array([labels.get(taxon, taxon) for taxon in taxa], object)

    def score(self, X: Any, y: Iterable[str], sample_weight: Any = None) -> float:
        """Return the share of right lineages, with `y` reconciled as the reference was."""
        check_is_fitted(self)
        return float(super().score(X, self.classifier_.reconciliation.apply(y), sample_weight))

    def save(self, directory: str | Path) -> None:
        """Write a directory that `load` opens, and QIIME 2 imports as an ``HFTClassifier``."""
        check_is_fitted(self)
        own = {name: getattr(self, name) for name in ("confidence", "read_orientation", "novelty")}
        parts = {"estimator": own, "classes": self.classes_.tolist()}
        storage.save(directory, KIND, self.classifier_.parts() | parts)

    @classmethod
    def load(cls, directory: str | Path) -> HFTClassifier:
        """Open a classifier's .qza file, or a directory from `save` or ``its2vec fit``."""
        stored = storage.load(directory, KIND)
        classifier = Classifier.from_stored(stored)
        settings: dict[str, Any] = asdict(classifier.settings)
        settings |= dict.fromkeys(UNUSED[classifier.settings.method])
        estimator = cls(random_state=settings.pop("seed"), **settings)
        estimator.classifier_ = classifier
        with storage.reading("the estimator's settings"):
            if "estimator" in stored:
                estimator.set_params(**stored.value("estimator"))
                labels = stored.value("classes")
            else:
                reference = classifier.reference
                labels = map(reference.taxonomy.lineage, np.unique(reference.nodes))
            estimator.classes_ = np.array(sorted(map(str, labels)), object)
        return estimator
