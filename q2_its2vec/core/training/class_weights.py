"""Class weights, turned into a prior weight for each taxon."""

from collections.abc import Mapping, Sequence

import numpy as np

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.taxonomy.lineages import tidy_lineage
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy

# A weight of zero is raised to this, so that a read with only such candidates still has an answer.
LEAST_WEIGHT = 1e-12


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


def _weights_of(lineages: list[str], class_weight: Mapping[str, float]) -> np.ndarray:
    """Look up each lineage's weight, whatever blanks stand around its semicolons."""
    if faulty := [text for text, weight in class_weight.items() if not 0 <= weight < np.inf]:
        raise InputError(f"Class weights must be finite and not negative: {listed(faulty)}.")
    given = {tidy_lineage(text): weight for text, weight in class_weight.items()}
    wanted = list(map(tidy_lineage, lineages))
    if unknown := sorted(given.keys() - wanted):
        raise InputError(f"Some weighted lineages are not in the reference: {listed(unknown)}.")
    if missing := sorted(set(wanted) - given.keys()):
        raise InputError(f"Some lineages of the reference have no class weight: {listed(missing)}.")
    if not any(given.values()):
        raise InputError("The class weights are all zero.")
    return np.array([given[text] for text in wanted], np.float64)
