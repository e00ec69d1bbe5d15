"""Taxonomic classification of fungal ITS sequences, as a QIIME 2 plugin and a Python library."""

from importlib import import_module

__version__ = "0.2.0"
__all__ = ["HFTClassifier", "Its2Vec"]


def __getattr__(name: str) -> type:
    # Every qiime command imports this package, so scikit-learn waits until it is asked for.
    if name in __all__:
        estimator: type = getattr(import_module("q2_its2vec.core.estimators"), name)
        return estimator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
