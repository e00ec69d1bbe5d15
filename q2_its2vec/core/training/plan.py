"""Which forests a reference gets, after the rule of the HFTC paper."""

import numpy as np

from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy, genus_rank

_PAPER_SHARE = 1_000 / 25_163
# Scaled all the way down, the threshold would give every pair of species a forest.
_LEAST_THRESHOLD = 10


def flat_plan(taxonomy: Taxonomy, nodes: np.ndarray) -> Step:
    """One forest for all the classes that `nodes` holds."""
    return _step(taxonomy, np.unique(nodes[nodes != ROOT]))


def hierarchical_plan(taxonomy: Taxonomy, nodes: np.ndarray, min_classes: int | None) -> Step:
    """Give a forest to each taxon above genus with `min_classes`; None scales the paper's 1,000."""
    top = flat_plan(taxonomy, nodes)
    if min_classes is None:
        min_classes = max(_LEAST_THRESHOLD, round(len(top.classes) * _PAPER_SHARE))
    genus = genus_rank(taxonomy.rank_names)
    pending = [top]
    while pending:
        step = pending.pop()
        children = np.flatnonzero((taxonomy.parents == step.taxon) & (taxonomy.ranks < genus))
        children = children[children != ROOT]
        spans = np.searchsorted(step.classes, [children, taxonomy.ends[children]]).T
        large = [step.classes[first:last] for first, last in spans if last - first >= min_classes]
        if large:
            step.branches = [_step(taxonomy, classes) for classes in large]
            pending += step.branches
            rest = np.setdiff1d(step.classes, np.concatenate(large))
            if len(rest):
                step.branches.append(Step(step.taxon, rest, pooled=True))
    return top


def _step(taxonomy: Taxonomy, classes: np.ndarray) -> Step:
    """A step at the classes' lowest common ancestor, since there is nothing to choose above it."""
    return Step(taxonomy.common_ancestor(int(classes[0]), int(classes[-1])), classes)
