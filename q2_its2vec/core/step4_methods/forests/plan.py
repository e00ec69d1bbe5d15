"""The arrangement of a classifier's forests: a tree of sub-classifiers."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.storage import Parts, Stored, require
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy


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
        """How many branches or classes it chooses among."""
        return len(self.branches or self.classes)

    def labels(self, nodes: np.ndarray) -> np.ndarray:
        """The right choice for sequences of these classes; -1 for those that are not its own."""
        labels = np.full(nodes.shape, -1, np.int32)
        for number, branch in enumerate(self.branches):
            labels[np.isin(nodes, branch.classes)] = number
        if not self.branches:
            own = np.isin(nodes, self.classes)
            labels[own] = np.searchsorted(self.classes, nodes[own])
        return labels

    def targets(self, taxonomy: Taxonomy) -> np.ndarray:
        """For each node, what its forest learns to predict; -1 for those that are not its classes.

        That is the class or, with branches, its taxon at the next rank, even if pooled as Other.
        """
        targets = np.full(len(taxonomy), -1, np.int32)
        targets[self.classes] = self.classes
        if self.branches:
            below = taxa_by_rank(taxonomy, self.classes)[:, taxonomy.ranks[self.taxon] + 1]
            targets[self.classes] = np.where(below < 0, self.taxon, below)
        return targets

    def steps(self) -> list[Step]:
        """Itself and every step below it, each before its branches."""
        return [self, *(step for branch in self.branches for step in branch.steps())]

    def parts(self) -> Parts:
        """What is stored: a row a step, in the order of `steps`, and each class's last step."""
        steps = self.steps()
        rows = [(step.taxon, step.pooled, len(step.branches)) for step in steps]
        last_steps = np.zeros(len(self.classes), np.int32)
        for number, step in enumerate(steps):
            last_steps[np.searchsorted(self.classes, step.classes)] = number
        return {"steps": np.array(rows, np.int32), "last_steps": last_steps}

    @classmethod
    def from_stored(cls, stored: Stored, reference: Reference) -> Step:
        """Open a stored plan, checking that it is a tree that divides the reference's classes."""
        classes, ends = np.unique(reference.nodes[reference.nodes != ROOT]), reference.taxonomy.ends
        rows = stored.array("steps", np.int32, (None, 3)).tolist()
        last_steps = stored.array("last_steps", np.int32, (len(classes),))
        below: list[Step] = []
        for number, (taxon, pooled, count) in reversed(list(enumerate(rows))):
            require(0 <= count <= len(below) and 0 <= taxon < len(ends), "the hierarchy")
            branches = [below.pop() for _ in range(count)]
            own = [each.classes for each in branches] or [classes[last_steps == number]]
            step = cls(taxon, np.sort(np.concatenate(own)), bool(pooled), branches)
            within = (taxon <= step.classes) & (step.classes < ends[taxon])
            require(len(within) and within.all(), "the hierarchy")
            below.append(step)
        require(len(below) == 1 and np.array_equal(below[0].classes, classes), "the hierarchy")
        return below[0]


def taxa_by_rank(taxonomy: Taxonomy, nodes: np.ndarray) -> np.ndarray:
    """Each node's path, on which a placeholder's rank has the next named taxon; -1 below it."""
    taxa: np.ndarray = taxonomy.ancestors[nodes]
    for rank in reversed(range(taxa.shape[1] - 1)):
        taxa[:, rank] = np.where(taxa[:, rank] < 0, taxa[:, rank + 1], taxa[:, rank])
    return taxa


def holds(taxonomy: Taxonomy, taxa: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Whether each node is the taxon or lies under it."""
    within: np.ndarray = (taxa <= nodes) & (nodes < taxonomy.ends[taxa])
    return within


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
