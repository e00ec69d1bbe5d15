"""The folds of a cross-validation, put together and scored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.evaluation.comparison import UNNAMED, Comparison, Truth
from q2_its2vec.core.evaluation.fold_result import EXPECTED, REACHABLE, FoldResult
from q2_its2vec.core.evaluation.metrics import score_ranks
from q2_its2vec.core.evaluation.statistics import summarize
from q2_its2vec.core.settings import FitSettings, shown
from q2_its2vec.core.step5_naming.table import TAXON


@dataclass(frozen=True, eq=False)
class Validation:
    """Each classifier's results, fold by fold."""

    results: dict[str, list[FoldResult]]

    @classmethod
    def collect(cls, results: Sequence[FoldResult]) -> Validation:
        """Group results by their settings, refusing those that do not make up one experiment."""
        if len({(result.design, result.fingerprint, result.confidence) for result in results}) != 1:
            raise InputError(
                "These results are not of one cross-validation: their reference, folds, primers, "
                "confidence or random state differ."
            )
        groups = defaultdict(list)
        for result in results:
            groups[result.settings].append(result)
        named = {}
        for settings, group in groups.items():
            name = _name(settings, groups)
            named[name] = sorted(group, key=lambda result: result.fold)
            have, folds = [result.fold for result in named[name]], results[0].design.folds
            if have != list(range(1, folds + 1)):
                raise InputError(f"{name} needs each of {folds} folds once, not {listed(have)}.")
        return cls(named)

    @property
    def first(self) -> FoldResult:
        """A result, for what all of them share."""
        return next(iter(self.results.values()))[0]

    def predictions(self) -> dict[str, pd.DataFrame]:
        """Each classifier's answers, with their folds, in one order of reads."""
        return {
            name: pd.concat([r.predictions.assign(Fold=r.fold) for r in group], ignore_index=True)
            for name, group in self.results.items()
        }

    def score(self) -> tuple[Comparison, pd.DataFrame]:
        """All folds pooled, and the measures of each classifier, fold and rank."""
        predictions = self.predictions()
        reads = next(iter(predictions.values()))
        observed = {name: list(answers[TAXON]) for name, answers in predictions.items()}
        # Every answer is a lineage of the reference, so its homonyms are real ones.
        reference = list(chain(reads[EXPECTED], reads[REACHABLE], *observed.values()))
        comparison = Comparison.build(list(reads[EXPECTED]), observed, reference)
        taxa = comparison.truth.taxa
        novel = comparison.index.paths(reads[REACHABLE]) != taxa
        truth = Truth(taxa, (taxa != UNNAMED) & ~novel, novel)
        ranks = comparison.ranks
        scores = {
            (name, fold): score_ranks(truth.take(rows), given[rows], ranks)
            for name, given in comparison.observed.items()
            for fold, rows in reads.groupby("Fold").indices.items()
        }
        table = pd.concat(scores, names=["Classifier", "Fold"]).reset_index(level=[0, 1])
        return replace(comparison, truth=truth), table.reset_index(drop=True)

    def sub_classifiers(self) -> pd.DataFrame:
        """Each of hftc's forests: its mean size over the folds that have it, and its accuracy."""
        folds = pd.concat(
            result.sub_classifiers.assign(Classifier=name)
            for name, group in self.results.items()
            for result in group
        )
        if folds.empty:
            return folds
        by = ["Classifier", "name"]
        sizes = folds.groupby(by, sort=False).agg(
            Chooses=("rank", "first"),
            Classes=("classes", "mean"),
            Sequences=("sequences", "mean"),
            Tested=("tested", "sum"),
        )
        accuracy = folds["right"] / folds["tested"].replace(0, np.nan)
        summary = summarize(folds.assign(Accuracy=accuracy), by, ["Accuracy"])
        table = sizes.reset_index().merge(summary.drop(columns="Measure"), on=by)
        return table.rename(columns={"name": "Sub-classifier"})


def _name(settings: FitSettings, everyone: Iterable[FitSettings]) -> str:
    """The method, and the settings that tell this fit of it from the others."""
    rivals = [vars(other) for other in everyone if other.method == settings.method]
    differences = [
        f"{name} {shown(value)}"
        for name, value in vars(settings).items()
        if len({rival[name] for rival in rivals}) > 1
    ]
    return ", ".join([settings.method, *differences])
