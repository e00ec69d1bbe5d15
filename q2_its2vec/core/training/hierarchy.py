"""Growing a forest, and one for each step of a plan."""

import logging
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.trees import grow_tree, impurity_terms

logger = logging.getLogger(__name__)


class Growth(NamedTuple):
    """How forests are grown; `max_features` is a count, "sqrt" or "log2", as in scikit-learn."""

    trees: int
    max_features: int | str
    seed: int
    criterion: Literal["gini", "entropy"] = "gini"

    def features_a_split(self, width: int) -> int:
        """How many of a vector's features each split tries."""
        if isinstance(self.max_features, str):
            return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[self.max_features](width)))
        return min(self.max_features, width)


def fit_forest(levels: np.ndarray, labels: np.ndarray, growth: Growth, n_jobs: int = 1) -> Forest:
    """Grow each tree in full on a bootstrap sample; no samples give a forest of no trees.

    Parameters
    ----------
    levels
        A uint8 row a sample, such as `Quantizer.levels` makes of real vectors.
    labels
        A small whole number a sample, from 0.
    growth
        A tree depends on the seed and on its own number alone, never on `n_jobs`.
    """
    levels, labels = np.ascontiguousarray(levels), labels.astype(np.int32)
    size, width = levels.shape
    gini = growth.criterion == "gini"
    terms, max_features = impurity_terms(size, gini), growth.features_a_split(width)

    def grow(tree: int) -> np.ndarray:
        random = np.random.RandomState([growth.seed, tree])
        weights = np.bincount(random.randint(size, size=size), minlength=size).astype(np.int32)
        return grow_tree(levels, labels, weights, terms, gini, max_features, random.randint(2**31))

    trees = list(map_threads(grow, range(growth.trees if size else 0), n_jobs))
    bounds = np.cumsum([0, *map(len, trees)], dtype=np.int64)
    return Forest(np.concatenate([np.empty((0, 3), np.int32), *trees]), bounds)


def fit_hierarchy(
    taxonomy: Taxonomy,
    plan: Step,
    nodes: np.ndarray,
    views: Sequence[View],
    growth: Growth,
    n_jobs: int = 1,
) -> Hierarchy:
    """Train each forest on the sequences whose class, given in `nodes`, is under its step."""
    forests: dict[Step, list[Forest]] = {}
    steps = plan.steps()
    for number, step in enumerate(steps, 1):
        logger.info("Growing the forests of sub-classifier %d of %d", number, len(steps))
        labels = step.labels(nodes)
        forests[step] = []
        for view in views:
            rows = np.flatnonzero((labels >= 0) & (view.weight > 0))
            forests[step].append(fit_forest(view.levels(step)[rows], labels[rows], growth, n_jobs))
    return Hierarchy(taxonomy, plan, forests)
