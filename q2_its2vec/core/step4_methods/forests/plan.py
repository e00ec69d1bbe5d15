"""Which forests a reference gets, after the rule of the HFTC paper."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy

_PAPER_SHARE = 1_000 / 25_163
# Scaled all the way down, the threshold would give every pair of species a forest.
_LEAST_THRESHOLD = 10


@dataclass(eq=False)
class Step:
    """A sub-classifier, which chooses among its branches or, having none, among its classes.

    Attributes
    ----------
    taxon
        The node that all its classes lie under.
    classes
        Those classes, as rising nodes.
    pooled
        Whether it is "Other": what is left of the taxon beside its large children.
    """

    taxon: int
    classes: np.ndarray
    pooled: bool = False
    branches: list[Step] = field(default_factory=list)

    @property
    def choices(self) -> int:
        """How many labels its forest has."""
        return len(self.branches or self.classes)

    def labels(self, nodes: np.ndarray) -> np.ndarray:
        """The right choice for sequences of these classes; -1 for those that are not its own."""
        labels = np.full(len(nodes), -1, np.int32)
        for number, branch in enumerate(self.branches):
            labels[np.isin(nodes, branch.classes)] = number
        if not self.branches:
            own = np.isin(nodes, self.classes)
            labels[own] = np.searchsorted(self.classes, nodes[own])
        return labels

    def steps(self) -> list[Step]:
        """Itself and every step below it, each before its branches."""
        return [self, *(step for branch in self.branches for step in branch.steps())]


def flat_plan(taxonomy: Taxonomy, nodes: np.ndarray) -> Step:
    """One forest for all the classes that `nodes` holds."""
    return _step(taxonomy, np.unique(nodes[nodes != ROOT]))


def hierarchical_plan(taxonomy: Taxonomy, nodes: np.ndarray, min_classes: int | None) -> Step:
    """Give a forest to each taxon above genus with `min_classes`; None scales the paper's 1,000."""
    top = flat_plan(taxonomy, nodes)
    if min_classes is None:
        min_classes = max(_LEAST_THRESHOLD, round(len(top.classes) * _PAPER_SHARE))
    names = taxonomy.rank_names
    genus = names.index("genus") if "genus" in names else len(names) - 1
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


def describe(plan: Step, taxonomy: Taxonomy, nodes: np.ndarray) -> list[dict[str, Any]]:
    """For each step: its name, its parent's, the rank it chooses at, and what it learns from."""
    steps = plan.steps()
    taxa = {step.taxon for step in steps}
    homonyms = Counter(map(taxonomy.name, taxa))

    def name(step: Step) -> str:
        taxon = taxonomy.name(step.taxon)
        if step.taxon == ROOT:
            taxon = "taxa" if step.pooled else "All taxa"
        elif homonyms[taxon] > 1:
            taxon = taxonomy.lineage(step.taxon)
        return f"Other {taxon}" if step.pooled else taxon

    def rank(step: Step) -> str:
        chosen_at = (
            taxonomy.ranks[step.taxon] + 1 if step.branches else taxonomy.ranks[step.classes].max()
        )
        return taxonomy.rank_names[chosen_at]

    parents = {branch: name(step) for step in steps for branch in step.branches}
    return [
        {
            "name": name(step),
            "parent": parents.get(step, ""),
            "rank": rank(step),
            "classes": step.choices,
            "sequences": int(np.count_nonzero(step.labels(nodes) >= 0)),
        }
        for step in steps
    ]


def _step(taxonomy: Taxonomy, classes: np.ndarray) -> Step:
    """A step at the classes' lowest common ancestor, since there is nothing to choose above it."""
    return Step(taxonomy.common_ancestor(int(classes[0]), int(classes[-1])), classes)
