"""The forests of either paper, and the class that they choose for a read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests import published
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import Step
from q2_its2vec.core.step4_methods.forests.views import (
    Pieces,
    cut_pieces,
    kmer_lengths,
    view_of,
    viewed_windows,
)
from q2_its2vec.core.step4_methods.forests.votes import Stretches, Votes, last_taxa
from q2_its2vec.core.storage import Parts, Stored, prefixed


@dataclass(frozen=True, eq=False)
class Voter:
    """Forests for each region, which vote together on a read that covers both."""

    searcher: Searcher
    settings: FitSettings
    features: MeanVectors | Frequencies
    hierarchy: Hierarchy

    @property
    def reference(self) -> Reference:
        """What the trees were grown on."""
        return self.searcher.reference

    def views(self, hits: Hits) -> list[View]:
        """The reads as the forests see them."""
        if self.settings.as_published:
            pieces = Pieces.of([Sequences([""] * len(hits.windows), hits.codes, hits.offsets)])
        else:
            pieces = cut_pieces(hits.codes, hits.windows, self.reference.has_one_spacer)
        return [view_of(*each, self.features, self.settings) for each in zip(*pieces, strict=True)]

    def vote(self, hits: Hits, priors: np.ndarray | None = None) -> tuple[np.ndarray, Votes]:
        """Each read's choices, as `Votes.descend` gives them, and its votes."""
        # Trees end at some leaf even for a read that is like no reference at all.
        related = np.flatnonzero(hits.nearest(hits.distances) < FAR)
        return self._vote(hits, self.views(hits), related, self.hierarchy.plan, priors)

    def choose(self, hits: Hits) -> np.ndarray:
        """Each read's last taxon, however the settings have it voted on."""
        if self.settings.as_published:
            return published.vote(self.hierarchy, self.views(hits)[0], None)[0]
        return last_taxa(self.vote(hits)[0])

    def score_steps(self, hits: Hits, nodes: np.ndarray) -> np.ndarray:
        """For each step, count the reads of its own classes and those that it gets right.

        `nodes` is each read's true class; any other value counts nowhere. A step gets the reads
        that truly belong to it, whatever the steps above would say.
        """
        views, scores = self.views(hits), []
        for step in self.hierarchy.plan.steps():
            truth = step.labels(nodes)
            reads = np.flatnonzero((truth >= 0) & np.any([view.weight for view in views], axis=0))
            right = self._labels(step, hits, views, reads) == truth[reads]
            scores.append((np.count_nonzero(truth >= 0), right.sum()))
        return np.array(scores, np.int64)

    def first_trees(self, trees: int) -> Voter:
        """The forests that a fit with fewer trees would have given."""
        settings = replace(self.settings, trees=min(trees, self.settings.trees))
        return replace(self, settings=settings, hierarchy=self.hierarchy.first_trees(trees))

    def parts(self) -> Parts:
        """What is stored."""
        features, forests = self.features.parts(), self.hierarchy.parts()
        return prefixed("features", features) | prefixed("forests", forests)

    @classmethod
    def from_stored(cls, stored: Stored, searcher: Searcher, settings: FitSettings) -> Voter:
        """Open stored forests, checking all that kernels rely on."""
        reference = searcher.reference
        kind = MeanVectors if settings.features == "embedding" else Frequencies
        features = kind.from_stored(stored.within("features"), settings)
        higher, species = (sum(features.widths[k] for k in ks) for ks in kmer_lengths(settings))
        views = 1 if reference.has_one_spacer or settings.as_published else 2
        hierarchy = Hierarchy.from_stored(
            stored.within("forests"), reference, views, (higher, species), settings.trees
        )
        return cls(searcher, settings, features, hierarchy)

    @cached_property
    def _references(self) -> Stretches:
        return self._stretches(self.searcher.targets.codes, self.searcher.targets.windows)

    def _stretches(self, codes: np.ndarray, windows: np.ndarray) -> Stretches:
        return Stretches(codes, viewed_windows(windows, self.reference.has_one_spacer))

    def _vote(
        self,
        hits: Hits,
        views: list[View],
        reads: np.ndarray,
        start: Step,
        priors: np.ndarray | None,
    ) -> tuple[np.ndarray, Votes]:
        ballots = self.hierarchy.send_down(views, reads, start, priors)
        own = self._stretches(hits.codes, hits.windows)
        votes = Votes.of(ballots, own, self._references, self.reference.nodes, priors)
        return votes.descend(self.reference.taxonomy, len(own.windows)), votes

    def _labels(self, step: Step, hits: Hits, views: list[View], reads: np.ndarray) -> np.ndarray:
        """What one step chooses for these reads."""
        if self.settings.as_published:
            return step.labels(published.elect(self.hierarchy, step, views[0], reads, None)[0])
        if step.branches:
            won = self.hierarchy.tally(step, views, reads, None)
            return np.where(won.any(axis=1), won.argmax(axis=1), -1)
        return step.labels(last_taxa(self._vote(hits, views, reads, step, None)[0])[reads])
