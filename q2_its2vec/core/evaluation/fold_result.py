"""What one method answered in one fold, and how that is stored."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step5_naming.table import CONFIDENCE, FEATURE_ID, TAXON
from q2_its2vec.core.storage import Parts, Stored, reading, require

if TYPE_CHECKING:
    from q2_its2vec.core.evaluation.experiment import Experiment, Split
    from q2_its2vec.core.sequences.batch import Sequences
    from q2_its2vec.core.step2_search.hits import Hits
    from q2_its2vec.core.step2_search.searcher import Searcher
    from q2_its2vec.core.step4_methods.forests.voter import Voter

EXPECTED = "Expected"
REACHABLE = "Known to the fold"
_BATCH = 2_000
_PREDICTIONS = {FEATURE_ID: str, EXPECTED: str, REACHABLE: str, TAXON: str, CONFIDENCE: float}
_SUB_CLASSIFIERS = {
    "name": str,
    "rank": str,
    "has_branches": bool,
    "classes": int,
    "sequences": int,
    "tested": int,
    "right": int,
}


@dataclass(frozen=True, eq=False)
class FoldResult:
    """A fold's predictions and sub-classifiers, with all that says which folds belong together."""

    design: Design
    fingerprint: int
    counts: dict[str, int]
    confidence: float | None
    settings: FitSettings
    fold: int
    predictions: pd.DataFrame
    sub_classifiers: pd.DataFrame

    @classmethod
    def run(
        cls,
        experiment: Experiment,
        fold: int,
        settings: FitSettings,
        confidence: float | None,
        n_jobs: int = 1,
    ) -> FoldResult:
        """Fit everything, the embedding too, on the other folds, and classify this one."""
        split = experiment.split(fold)
        classifier = Classifier.fit(split.training, split.lineages, settings, n_jobs=n_jobs)
        # Without a threshold, the confidence in each class is still worth checking.
        answers = classifier.classify(split.reads, confidence or 0, n_jobs=n_jobs).reset_index()
        answers = answers.assign(**{EXPECTED: split.expected, REACHABLE: split.reachable})
        return cls(
            experiment.design,
            experiment.fingerprint,
            experiment.counts,
            confidence,
            settings,
            fold,
            answers[list(_PREDICTIONS)],
            score_sub_classifiers(getattr(classifier.model, "voter", None), split),
        )

    def parts(self) -> Parts:
        """What is stored."""
        return {
            **vars(self),
            "design": asdict(self.design),
            "settings": asdict(self.settings),
            "predictions": self.predictions.drop(columns=CONFIDENCE).to_dict("list"),
            "confidences": self.predictions[CONFIDENCE].to_numpy(),
            "sub_classifiers": self.sub_classifiers.to_dict("list"),
        }

    @classmethod
    def from_stored(cls, stored: Stored) -> FoldResult:
        """Open a stored result."""
        with reading("the fold's result"):
            confidence = stored.value("confidence")
            stated = {CONFIDENCE: stored.array("confidences", np.float64, (None,))}
            result = cls(
                Design(**stored.value("design")),
                int(stored.value("fingerprint")),
                {name: int(count) for name, count in stored.value("counts").items()},
                None if confidence is None else float(confidence),
                FitSettings(**stored.value("settings")),
                int(stored.value("fold")),
                _table(stored.value("predictions") | stated, _PREDICTIONS),
                _table(stored.value("sub_classifiers"), _SUB_CLASSIFIERS),
            )
        require(len(result.predictions) and 1 <= result.fold <= result.design.folds, "the fold")
        return result


def searched(searcher: Searcher, reads: Sequences) -> Iterator[Hits]:
    """The hits of a fold's reads, batch by batch."""
    from q2_its2vec.core.step1_spacers.locate import locate

    for batch in reads.batches(_BATCH):
        yield searcher.search(locate(batch, 0, searcher.reference))


def score_sub_classifiers(voter: Voter | None, split: Split) -> pd.DataFrame:
    """Test each of hftc's forests on the reads of its own classes, whatever those above it say."""
    from q2_its2vec.core.step4_methods.forests.plan import describe

    if voter is None or voter.settings.method != "hftc":
        return _table(dict.fromkeys(_SUB_CLASSIFIERS, ()), _SUB_CLASSIFIERS)
    reference, plan = voter.reference, voter.hierarchy.plan
    node_of = {reference.taxonomy.lineage(node): node for node in plan.classes.tolist()}
    nodes = np.array([node_of.get(lineage, -1) for lineage in split.expected], np.int32)
    batches = zip(searched(voter.searcher, split.reads), range(0, len(nodes), _BATCH), strict=True)
    scores = [voter.score_steps(hits, nodes[first : first + _BATCH]) for hits, first in batches]
    tested, right = np.sum(scores, axis=0).T
    table = pd.DataFrame(describe(plan, reference.taxonomy, reference.nodes))
    table = table.assign(tested=tested, right=right)
    table["has_branches"] = [bool(step.branches) for step in plan.steps()]
    return _table(table, _SUB_CLASSIFIERS)


def _table(columns: object, types: dict[str, type]) -> pd.DataFrame:
    return pd.DataFrame(columns)[list(types)].astype(types)
