"""Forests arranged along a taxonomy, and the ballots that a read collects on its way down."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.storage import Parts, Stored, prefixed, require

# A branch is tried if it has more than this part of the leading branch's votes.
_RUNNER_UP = 0.2


class View(NamedTuple):
    """Sequences as one set of forests sees them, such as by their ITS1.

    Attributes
    ----------
    higher, species
        A uint8 row a sequence, for forests that choose a branch and for those that choose a class.
    weight
        How much each sequence's votes in this view count; 0 where it is not in the view.
    """

    higher: np.ndarray
    species: np.ndarray
    weight: np.ndarray

    def levels(self, step: Step) -> np.ndarray:
        """The vectors that this step's forest reads."""
        return self.higher if step.branches else self.species


class Ballots(NamedTuple):
    """A line per read and forest: the reference in each tree's leaf, and what its vote counts."""

    reads: np.ndarray
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def by_read(cls, parts: Sequence[Ballots]) -> Ballots:
        """Join ballots, so that each read's lines are consecutive."""
        if not parts:
            return cls(np.zeros(0, np.int64), np.zeros((0, 0), np.int32), np.zeros(0))
        columns = list(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(columns[0], kind="stable")
        return cls(*(column[order] for column in columns))


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A forest for each step of a plan and each view. A plan of one step is a flat classifier.

    A leaf holds the row of one reference, and so votes for that one's branch or class.
    """

    reference: Reference
    plan: Step
    forests: dict[Step, list[Forest]]

    @cached_property
    def branches_of_rows(self) -> dict[Step, np.ndarray]:
        """For each step with branches, the branch of each reference; -1 for others' references."""
        return {step: step.labels(self.reference.nodes) for step in self.forests if step.branches}

    def send_down(
        self, views: Sequence[View], reads: np.ndarray, start: Step, priors: np.ndarray | None
    ) -> Ballots:
        """Follow each read's leading branches from a step, and collect the last forests' ballots.

        A ballot counts by the shares of votes that led to it, so a wrong turn is not final.
        """
        collected: list[Ballots] = []
        pending = [(start, reads, np.ones(len(reads)))]
        while pending:
            step, reads, route = pending.pop()
            if not step.branches:
                for places, rows, weights in self._cast(step, views, reads):
                    collected.append(Ballots(reads[places], rows, weights * route[places]))
                continue
            won = self.tally(step, views, reads, priors)
            followed = won > _RUNNER_UP * won.max(axis=1, keepdims=True)
            for number in np.flatnonzero(followed.any(axis=0)):
                sent = followed[:, number]
                pending.append((step.branches[number], reads[sent], (route * won[:, number])[sent]))
        return Ballots.by_read(collected)

    def tally(
        self, step: Step, views: Sequence[View], reads: np.ndarray, priors: np.ndarray | None
    ) -> np.ndarray:
        """Each read's share of votes for each branch, which takes its classes' mean prior."""
        won = np.zeros((len(reads), len(step.branches)))
        for places, rows, weights in self._cast(step, views, reads):
            cells = self.branches_of_rows[step][rows] + won.shape[1] * places[:, None]
            counts = np.bincount(cells.ravel(), minlength=won.size).reshape(won.shape)
            won[places] += counts[places] * weights[:, None]
        if priors is not None:
            won *= [priors[branch.classes].mean() for branch in step.branches]
        total = won.sum(axis=1, keepdims=True)
        return np.divide(won, total, out=won, where=total > 0)

    def first_trees(self, trees: int) -> Hierarchy:
        """The hierarchy that fewer trees would have been."""
        shorter = {
            step: [forest.first_trees(trees) for forest in forests]
            for step, forests in self.forests.items()
        }
        return replace(self, forests=shorter)

    def parts(self) -> Parts:
        """What is stored."""
        parts = prefixed("plan", self.plan.parts())
        for number, step in enumerate(self.plan.steps()):
            for view, forest in enumerate(self.forests[step]):
                parts |= prefixed(f"step{number}.view{view}", forest.parts())
        return parts

    @classmethod
    def from_stored(
        cls, stored: Stored, reference: Reference, views: int, widths: tuple[int, int], trees: int
    ) -> Hierarchy:
        """Open stored forests; `widths` are those of a view's `higher` and `species` vectors."""
        plan = Step.from_stored(stored.within("plan"), reference)
        forests = {
            step: [
                Forest.from_stored(
                    stored.within(f"step{number}.view{view}"),
                    widths[0] if step.branches else widths[1],
                    len(reference.nodes),
                )
                for view in range(views)
            ]
            for number, step in enumerate(plan.steps())
        }
        sizes = {len(forest) for each in forests.values() for forest in each}
        require(sizes <= {0, trees}, "the number of trees")
        hierarchy = cls(reference, plan, forests)
        for step, branches in hierarchy.branches_of_rows.items():
            require(all(np.all(branches[each.leaves] >= 0) for each in forests[step]), "a forest")
        return hierarchy

    def _cast(self, step: Step, views: Sequence[View], reads: np.ndarray) -> Iterator[Ballots]:
        """Each view's ballots, in which a read is known by its place in `reads`."""
        for view, forest in zip(views, self.forests[step], strict=True):
            places = np.flatnonzero(view.weight[reads])
            if len(forest) and len(places):
                seen = reads[places]
                yield Ballots(places, forest.votes(view.levels(step)[seen]), view.weight[seen])
