"""Cross-validating many settings on the same folds, doing once whatever they share."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from q2_its2vec.core import storage
from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.evaluation.comparison import TaxonIndex
from q2_its2vec.core.evaluation.experiment import Experiment, Split
from q2_its2vec.core.evaluation.fold_result import score_sub_classifiers, searched
from q2_its2vec.core.evaluation.metrics import score_labels
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import EmbeddingSettings, FitSettings
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.voter import Voter
from q2_its2vec.core.training.forests import fit_features, grow_voter, training_corpus
from q2_its2vec.core.training.word2vec import train_embedding
from q2_its2vec.core.vectors.embedding import Embedding

HIGHER = "Higher forests"
LOWEST = "Species forests"

log = logging.getLogger(__name__)


class Scorer:
    """Scores settings, each once.

    A fold's vectors for one k are trained once and wait in `folder`, since all of them would not
    fit in memory. Settings that differ only in trees share the largest forest. No confidence cuts
    a name here, so nothing is calibrated or screened.
    """

    def __init__(self, experiment: Experiment, folder: Path, n_jobs: int = 1) -> None:
        self._experiment, self._folder, self._n_jobs = experiment, folder, n_jobs
        self._vectors: dict[tuple[int, EmbeddingSettings], Path] = {}
        self._scores: dict[FitSettings, list[dict[str, float]]] = defaultdict(list)
        self.sub_classifiers: dict[FitSettings, list[pd.DataFrame]] = defaultdict(list)

    def score(self, candidates: Sequence[FitSettings]) -> list[pd.DataFrame]:
        """For each candidate, a row a fold: how well it names each read's class."""
        sizes = defaultdict(set)
        for settings in candidates:
            if settings not in self._scores:
                sizes[replace(settings, trees=1)].add(settings.trees)
        forests = {replace(rest, trees=max(trees)): trees for rest, trees in sizes.items()}
        for fold in range(1, self._experiment.design.folds + 1):
            split = self._experiment.split(fold)
            searcher = Searcher(Reference.build(split.training, split.lineages))
            self._train_vectors(fold, searcher, list(forests))
            for number, (settings, trees) in enumerate(forests.items(), 1):
                log.info("Fold %d: fit %d of %d", fold, number, len(forests))
                vectors = self._embedding(fold, settings)
                features = fit_features(searcher, settings, vectors, self._n_jobs)
                largest = grow_voter(searcher, settings, features, self._n_jobs)
                for size in trees:
                    self._test(largest.first_trees(size), split)
        return [pd.DataFrame(self._scores[settings]) for settings in candidates]

    def _train_vectors(self, fold: int, searcher: Searcher, fits: list[FitSettings]) -> None:
        # Lengths are trained together, since that is what threads can share.
        missing: dict[EmbeddingSettings, set[int]] = defaultdict(set)
        for single in (single for settings in fits for single in _single_lengths(settings)):
            if (fold, single) not in self._vectors:
                missing[replace(single, k=(1,))].update(single.k)
        for rest, lengths in missing.items():
            corpus = training_corpus(searcher, fits[0])
            needed, rounded = replace(rest, k=tuple(lengths)), not fits[0].as_published
            trained = train_embedding(corpus, needed, self._n_jobs, rounded)
            for k in lengths:
                part = trained.select([k], rest.directions)
                path = self._folder / str(len(self._vectors))
                storage.save(path, "embedding", part.parts())
                self._vectors[fold, part.settings] = path

    def _embedding(self, fold: int, settings: FitSettings) -> Embedding | None:
        paths = [self._vectors[fold, single] for single in _single_lengths(settings)]
        parts = [Embedding.from_stored(storage.load(path, "embedding")) for path in paths]
        return Embedding.combine(parts) if parts else None

    def _test(self, voter: Voter, split: Split) -> None:
        chosen = map_threads(voter.choose, searched(voter.searcher, split.reads), self._n_jobs)
        answers = list(map(voter.reference.taxonomy.lineage, np.concatenate(list(chosen))))
        index = TaxonIndex([split.expected + answers])
        expected, observed = index.paths(split.expected), index.paths(answers)
        classes = np.arange(len(expected)), expected.argmax(axis=1)
        scores = score_labels(expected[classes], observed[classes])
        forests = score_sub_classifiers(voter, split)
        levels = np.where(forests["has_branches"], HIGHER, LOWEST)
        totals = forests.groupby(levels)[["right", "tested"]].sum()
        self._scores[voter.settings].append(scores | (totals["right"] / totals["tested"]).to_dict())
        self.sub_classifiers[voter.settings].append(forests)


def _single_lengths(settings: FitSettings) -> list[EmbeddingSettings]:
    if settings.features != "embedding":
        return []
    return [replace(settings.embedding, k=(k,)) for k in settings.embedding.k]
