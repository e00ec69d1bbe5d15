"""Forests arranged along a taxonomy, and their votes turned into a path down it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.step4_methods.forests.votes import Ballots, descend, tally
from q2_its2vec.core.storage import Parts, Stored, prefixed
from q2_its2vec.core.taxonomy.tree import Taxonomy

# A branch is tried if it has more than this part of the leading branch's votes.
_RUNNER_UP = 0.2
# How much the share that led to a last forest counts beside its trees' agreement.
_ROUTE_POWER = 1.5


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


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A forest for each step of a plan and each view. A plan of one step is a flat classifier."""

    taxonomy: Taxonomy
    plan: Step
    forests: dict[Step, list[Forest]]

    def vote(
        self, views: Sequence[View], priors: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Send each sequence down its leading branches, and keep the best supported path.

        A wrong turn shows in the forest below it, whose trees then disagree.

        Parameters
        ----------
        views
            The same kinds of view as in fitting.
        priors
            For each node, what the votes for it are multiplied by.

        Returns
        -------
        nodes, shares
            Where each path ends, and at each rank the share of votes within its taxon, multiplied
            down the forests. A sequence that is in no view stays at the root, with shares of 0.
        """
        size, ranks = len(views[0].weight), self.taxonomy.ranks
        nodes = np.zeros(size, np.int32)
        shares = np.zeros((size, len(self.taxonomy.rank_names)), np.float32)
        best = np.zeros(size)
        rows = np.flatnonzero(sum(view.weight for view in views))
        # A path holds its shares so far, and the latest of them at every rank still to come.
        pending = [(self.plan, rows, np.ones((len(rows), shares.shape[1])))]
        while pending:
            step, rows, paths = pending.pop()
            below = ranks[step.taxon] + 1
            ballots = self._ballots(step, views, rows)
            if step.branches:
                won = tally(ballots, step, priors)
                followed = won > _RUNNER_UP * won.max(axis=1, keepdims=True)
                for number in np.flatnonzero(followed.any(axis=0)):
                    sent = np.flatnonzero(followed[:, number])
                    longer = paths[sent]
                    longer[:, below:] *= won[sent, number, None]
                    pending.append((step.branches[number], rows[sent], longer))
                continue
            ends, within, support = descend(ballots, step, self.taxonomy, priors)
            support *= paths[:, -1] ** _ROUTE_POWER
            paths[:, below:] *= within[:, below:]
            better = support > best[rows]
            rows = rows[better]
            best[rows], nodes[rows], shares[rows] = support[better], ends[better], paths[better]
        return nodes, shares

    def score_steps(self, views: Sequence[View], nodes: np.ndarray) -> np.ndarray:
        """For each step, how many sequences of its classes it was given, and how many it got right.

        A step gets the sequences that truly belong to it, whatever the steps above would weight.
        """
        scores = []
        for step in self.plan.steps():
            truth = step.labels(nodes)
            rows = np.flatnonzero(truth >= 0)
            ballots = self._ballots(step, views, rows)
            if step.branches:
                won = tally(ballots, step, None)
                right = (won.argmax(axis=1) == truth[rows]) & won.any(axis=1)
            else:
                right = descend(ballots, step, self.taxonomy, None)[0] == nodes[rows]
            scores.append((len(rows), right.sum()))
        return np.array(scores, np.int64)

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
        cls, stored: Stored, reference: Reference, views: int, widths: tuple[int, int]
    ) -> Hierarchy:
        """Open stored forests; `widths` are those of a view's `higher` and `species` vectors."""
        plan = Step.from_stored(stored.within("plan"), reference)
        forests = {
            step: [
                Forest.from_stored(
                    stored.within(f"step{number}.view{view}"),
                    widths[0] if step.branches else widths[1],
                    step.choices,
                )
                for view in range(views)
            ]
            for number, step in enumerate(plan.steps())
        }
        return cls(reference.taxonomy, plan, forests)

    def _ballots(self, step: Step, views: Sequence[View], rows: np.ndarray) -> Ballots:
        forests = self.forests[step]
        labels = np.zeros((len(rows), len(views), max(map(len, forests))), np.int32)
        weight = np.zeros((len(rows), len(views)))
        for number, (view, forest) in enumerate(zip(views, forests, strict=True)):
            seen = np.flatnonzero(view.weight[rows])
            if len(forest) and len(seen):
                labels[seen, number, : len(forest)] = forest.votes(view.levels(step)[rows[seen]])
                weight[seen, number] = view.weight[rows[seen]]
        return Ballots(labels, weight)
