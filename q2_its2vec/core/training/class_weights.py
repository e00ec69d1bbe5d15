"""Class weights, turned into a prior weight for each taxon."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import LEAST_WEIGHT
from q2_its2vec.core.taxonomy.lineages import tidy_lineage
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy


def taxon_weights(lineages: Sequence[str], class_weight: Mapping[str, float]) -> np.ndarray:
    """For each node of the lineages' tree, the mean weight of its classes over that of all."""
    distinct = list(dict.fromkeys(lineages))
    weights = _weights_of(distinct, class_weight)
    taxonomy, nodes = Taxonomy.build(distinct)
    spellings = np.bincount(nodes, minlength=len(taxonomy))
    totals = np.bincount(nodes, weights / weights.max(), len(taxonomy)) / np.maximum(spellings, 1)
    classes = np.minimum(spellings, 1)
    for rank in reversed(range(len(taxonomy.rank_names))):
        children = np.flatnonzero(taxonomy.ranks == rank)
        np.add.at(totals, taxonomy.parents[children], totals[children])
        np.add.at(classes, taxonomy.parents[children], classes[children])
    means = totals / classes
    relative: np.ndarray = np.maximum(means / means[ROOT], LEAST_WEIGHT)
    relative.flags.writeable = False  # as when loaded, so that kernels compile once
    return relative


def lineage_weights(taxonomy: Taxonomy, classes: np.ndarray, means: np.ndarray) -> dict[str, float]:
    """The class weights that give these `taxon_weights`; `classes` are rising nodes."""
    nodes = np.arange(len(taxonomy))
    totals = means * (np.searchsorted(classes, taxonomy.ends) - np.searchsorted(classes, nodes))
    own = totals - np.bincount(taxonomy.parents[1:], totals[1:], len(nodes))
    return {taxonomy.lineage(node): max(float(own[node]), 0) for node in classes.tolist()}


def completed_weights(lineages: Sequence[str], class_weight: object) -> dict[str, float] | None:
    """A weight for exactly these lineages, from a `class_weight` as scikit-learn takes it."""
    if class_weight is None:
        return None
    counts = Counter(map(tidy_lineage, lineages))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return {text: 1 / count for text, count in counts.items()}
    if not hasattr(class_weight, "items"):
        raise InputError(f'class_weight must be a dict, "balanced" or None: {class_weight!r:.80}.')
    given = _checked(class_weight)  # type: ignore[arg-type]
    # A fold may lack a lineage. Beside lineages without a weight, it may also be misspelled.
    if (absent := sorted(given.keys() - counts)) and counts.keys() - given:
        warnings.warn(f"Some weighted lineages are not in y: {listed(absent)}.", stacklevel=3)
    return {text: given.get(text, 1) for text in counts}


def _checked(class_weight: Mapping[str, float]) -> dict[str, float]:
    """The weights, by lineages without the blanks around their semicolons."""
    pairs = list(class_weight.items())
    if faulty := [text for text, w in pairs if not (isinstance(w, Real) and 0 <= w < np.inf)]:
        raise InputError(f"Class weights must be finite and not negative: {listed(faulty)}.")
    return {tidy_lineage(str(text)): weight for text, weight in pairs}


def _weights_of(lineages: list[str], class_weight: Mapping[str, float]) -> np.ndarray:
    """Look up each lineage's weight; no lineage may be missing on either side."""
    given = _checked(class_weight)
    wanted = list(map(tidy_lineage, lineages))
    if unknown := sorted(given.keys() - wanted):
        raise InputError(f"Some weighted lineages are not in the reference: {listed(unknown)}.")
    if missing := sorted(set(wanted) - given.keys()):
        raise InputError(f"Some lineages of the reference have no class weight: {listed(missing)}.")
    if not any(given.values()):
        raise InputError("The class weights are all zero.")
    return np.array([given[text] for text in wanted], np.float64)
