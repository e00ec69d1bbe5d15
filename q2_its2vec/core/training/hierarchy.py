"""Growing a forest, and one for each step of a plan."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.taxonomy.tree import genus_rank
from q2_its2vec.core.training.trees import grow_tree, impurity_terms

logger = logging.getLogger(__name__)


class Growth(NamedTuple):
    """How forests are grown; `max_features` is a count, "sqrt" or "log2", as in scikit-learn.

    As published, trees are scikit-learn's: by Gini, on bootstrap samples. Otherwise they see every
    sample, since a bootstrap misses a species' only reference 37% of the time, and split by
    entropy, since Gini peels off one class at a time.
    """

    trees: int
    max_features: int | str
    seed: int
    as_published: bool

    def features_per_split(self, width: int) -> int:
        """How many of a vector's features each split tries."""
        if isinstance(self.max_features, str):
            return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[self.max_features](width)))
        return min(self.max_features, width)


class Samples(NamedTuple):
    """What trees learn from: a uint8 row per sample, its label and group, and its leaf's value."""

    levels: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    leaves: np.ndarray


def grow_trees(
    samples: Samples, growth: Growth, numbers: Sequence[int], n_jobs: int = 1
) -> list[np.ndarray]:
    """Grow these trees in full. A tree depends on the seed and its number, never on `n_jobs`."""
    levels, (size, width) = np.ascontiguousarray(samples.levels), samples.levels.shape
    # Numbered without gaps, so that their counts stay in the processor's cache.
    labels, groups = (
        np.unique(each, return_inverse=True)[1].astype(np.int32)
        for each in (samples.labels, samples.groups)
    )
    gini = growth.as_published
    terms, max_features = impurity_terms(size, gini), growth.features_per_split(width)

    def grow(number: int) -> np.ndarray:
        random = np.random.RandomState([growth.seed, number])
        drawn = random.randint(size, size=size) if growth.as_published else np.arange(size)
        weights = np.bincount(drawn, minlength=size).astype(np.int32)
        seed = random.randint(2**31)
        tree = grow_tree(levels, labels, groups, weights, terms, gini, max_features, seed)
        links = tree[:, 1:]
        links[links < 0] = ~samples.leaves[~links[links < 0]]
        return tree

    return list(map_threads(grow, numbers, n_jobs))


def fit_hierarchy(
    reference: Reference,
    plan: Step,
    regions: Sequence[Sequence[Callable[[], View]]],
    growth: Growth,
    n_jobs: int = 1,
) -> Hierarchy:
    """Train each step's forests on the references under it.

    Each region has views, of which its trees take one each in turn. A view is made only when it is
    needed, since all of them would not fit in memory.
    """
    steps, taxonomy = plan.steps(), reference.taxonomy
    lineages = taxonomy.ancestors[reference.nodes, : genus_rank(taxonomy.rank_names) + 1]
    forests: dict[Step, list[Forest]] = {step: [] for step in steps}
    for region, views in enumerate(regions, 1):
        numbers = defaultdict(list)
        for number in range(growth.trees):
            numbers[views[number % len(views)]].append(number)
        trees: dict[Step, dict[int, np.ndarray]] = {step: {} for step in steps}
        done = 0
        for make_view, own in numbers.items():
            progress = region, len(regions), 100 * done // growth.trees
            logger.info("Growing the forests of region %d of %d: %d%%", *progress)
            view, done = make_view(), done + len(own)
            for step in steps:
                labels = step.targets(taxonomy)[reference.nodes]
                if len(rows := np.flatnonzero((labels >= 0) & (view.weight > 0))):
                    # Parting the genera first keeps a new species' votes within its genus.
                    by_genus = not (step.branches or growth.as_published)
                    groups = lineages[rows].max(axis=1) if by_genus else labels[rows]
                    samples = Samples(view.levels(step)[rows], labels[rows], groups, rows)
                    grown = grow_trees(samples, growth, own, n_jobs)
                    trees[step] |= zip(own, grown, strict=True)
        for step in steps:
            forests[step].append(Forest.of([tree for _, tree in sorted(trees.pop(step).items())]))
    return Hierarchy(reference, plan, forests)
