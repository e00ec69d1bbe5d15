"""The entry point: importing a module below registers its types or its action."""

from importlib import import_module

from q2_its2vec.plugin.registry import plugin

__all__ = ["plugin"]

_MODULES = [
    "progress",
    "types.feature_data",
    "types.models",
    "types.labelled_sequences",
    "types.curation_report",
    "types.vectors",
    "types.folds",
    "types.samples",
    "actions.split_reference",
    "actions.add_references",
    "actions.curate_reference",
    "actions.fit_embedding",
    "actions.fit_classifier",
    "actions.migrate_classifier",
    "actions.classify",
    "actions.classify_sklearn",
    "actions.classify_samples",
    "actions.evaluate_classification",
    "actions.folds",
    "actions.cross_validate",
    "actions.tune",
    "actions.summarize_classifier",
    "actions.summarize_classification",
    "actions.inspect_reads",
    "actions.embed",
    "actions.embed_map",
]

for _module in _MODULES:
    import_module(f"q2_its2vec.plugin.{_module}")
