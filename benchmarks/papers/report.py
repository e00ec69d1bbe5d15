"""The tables of docs/papers.md."""

from collections.abc import Mapping

import pandas as pd

from benchmarks.common.tables import print_table
from benchmarks.papers.itssets import ITSSet
from q2_its2vec.core.evaluation.comparison import Comparison
from q2_its2vec.core.evaluation.metrics import score_ranks
from q2_its2vec.core.evaluation.statistics import letters, tukey
from q2_its2vec.core.settings import PUBLISHED_DEFAULTS

Answers = Mapping[str, list[list[str]]]
_MEASURES = ("Accuracy", "Precision", "Recall", "F1", "MCC", "Hierarchical accuracy")


def print_report(answers: Mapping[ITSSet, Answers]) -> None:
    """Print the species accuracy of all, and each paper's own table for its method."""
    ordered = sorted(answers, key=lambda itsset: (itsset.case, itsset.size))
    scores = {itsset: _score(itsset, answers[itsset]) for itsset in ordered}
    names = list(answers[ordered[0]])
    rows = []
    for itsset, table in scores.items():
        folds = 100 * table.loc["species"].pivot(columns="Classifier", index="Fold")["Accuracy"]
        folds = folds.astype(float)
        marks = letters(folds.mean(), tukey(folds))
        cells = [f"{folds[n].mean():.1f} {marks[n]}" for n in names]
        rows.append([itsset.case, itsset.size, len(itsset.splits[0].reads), *cells])
    print_table("Species accuracy and Tukey's letters", ["Reference", "n", "Species", *names], rows)
    for method in (name for name in names if name.startswith(tuple(PUBLISHED_DEFAULTS))):
        rows = [
            [itsset.case, itsset.size, *_means(table.loc[["species"]], method)]
            for itsset, table in scores.items()
        ]
        print_table(f"{method} at species", ["Reference", "n", *_MEASURES], rows)
    for method in (name for name in names if name.startswith("hftc")):
        largest = max(ordered, key=lambda itsset: len(itsset.splits[0].reads))
        table = scores[largest]
        rows = [[rank, *_means(table.loc[[rank]], method)] for rank in table.index.unique()[1:]]
        print_table(f"{method} on {largest.case}, n = {largest.size}", ["Rank", *_MEASURES], rows)
        header = ["Reference", "n", "Sub-classifiers", "Above 95%", "Worst", "Its accuracy"]
        rows = [_sub_classifiers(itsset, method) for itsset in ordered]
        print_table(f"Sub-classifiers of {method}", header, rows)


def _score(itsset: ITSSet, answers: Answers) -> pd.DataFrame:
    tables = []
    for fold, split in enumerate(itsset.splits):
        observed = {name: folds[fold] for name, folds in answers.items()}
        comparison = Comparison.build(split.expected, observed, split.lineages)
        tables += [
            score_ranks(comparison.truth, given, comparison.ranks).assign(
                Classifier=name, Fold=fold
            )
            for name, given in comparison.observed.items()
        ]
    return pd.concat(tables).set_index("Rank")


def _means(table: pd.DataFrame, classifier: str) -> list[str]:
    means = table.loc[table["Classifier"] == classifier, list(_MEASURES)].mean()
    return [f"{100 * mean:.1f}" for mean in means]


def _sub_classifiers(itsset: ITSSet, method: str) -> list[object]:
    folds = [itsset.our_fold(method, fold).sub_classifiers for fold in range(1, itsset.size + 1)]
    totals = pd.concat(folds).groupby("name")[["right", "tested"]].sum()
    accuracy = 100 * totals["right"] / totals["tested"]
    good, worst = int((accuracy > 95).sum()), accuracy.idxmin()
    return [itsset.case, itsset.size, len(accuracy), good, worst, f"{accuracy.min():.1f}"]
