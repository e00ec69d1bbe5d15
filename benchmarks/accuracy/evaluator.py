"""The cases, a classifier for each, and the data folder's own scorer."""

import runpy
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common.cases import Case, read_case
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, FitSettings
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.table import FEATURE_ID, Namer

CASES = (
    *("unite", "unite-strains", "warcup", "cbs-its2"),
    *("taxxi-99", "taxxi-97", "taxxi-95", "taxxi-90"),
)
PEERS = {"SINTAX": "sintax", "Naive Bayes": "naive-bayes"}
_BATCH = 1000

# By region, then by rank or "all", then by the name of the figure.
Scores = dict[str, dict[str, dict[str, Any]]]


def scorer_path(data: Path) -> Path:
    """Where the scorer lies that belongs to a data folder."""
    return data.resolve().parent / "tools" / "score"


def percent(outcomes: Iterable[bool]) -> float:
    """The percentage that is true."""
    return 100 * float(np.mean(list(outcomes)))


class Answers:
    """A classifier's findings on some reads, to be cut at any confidence."""

    def __init__(self, classifier: Classifier, reads: Sequences) -> None:
        parts = [classifier.model.assess(batch, 0, None) for batch in reads.batches(_BATCH)]
        self._assessment = Assessment.concatenate(parts)
        self._namer = Namer(classifier.reference)
        self._index = pd.Index(reads.ids, name=FEATURE_ID)

    def at(self, confidence: float | None = DEFAULT_CONFIDENCE) -> pd.DataFrame:
        """The table that `classify` writes."""
        return pd.DataFrame(self._namer.columns(self._assessment, confidence, True), self._index)


class Evaluator:
    """Fits, classifies and scores on demand, each thing once."""

    def __init__(self, data: Path, cases: Iterable[str], scratch: Path, threads: int) -> None:
        self.data, self.cases, self.scratch, self.threads = data, list(cases), scratch, threads
        self._fitted: dict[tuple[bytes, tuple[str, ...]], Classifier] = {}
        for method in ("case", "classifier", "answers", "ours", "peer"):
            setattr(self, method, cache(getattr(self, method)))

    def case(self, name: str) -> Case:
        """A case's reference, queries and truth."""
        return read_case(self.data, name)

    def classifier(self, name: str) -> Classifier:
        """The default fit on a case's reference, which several cases may have in common."""
        sequences, lineages, _, _ = self.case(name)
        key = sequences.codes.tobytes(), tuple(lineages)
        if key not in self._fitted:
            settings = FitSettings.resolve()
            self._fitted[key] = Classifier.fit(sequences, lineages, settings, n_jobs=self.threads)
        return self._fitted[key]

    def answers(self, name: str) -> Answers:
        """Our findings on a case's queries."""
        return Answers(self.classifier(name), self.case(name).queries)

    def ours(self, name: str, confidence: float = DEFAULT_CONFIDENCE) -> Scores:
        """Our scores on a case's queries."""
        return self.score(name, self.answers(name).at(confidence))

    def peer(self, name: str, peer: str) -> Scores:
        """The scores of a peer's stored predictions."""
        folder = self.data / "cases" / name
        return self._scorer["score"](folder, folder / "peers" / f"{PEERS[peer]}.tsv.gz")

    def score(self, name: str, predictions: pd.DataFrame) -> Scores:
        """The scores of any predictions for a case's queries."""
        path = self.scratch / "predictions.tsv"
        predictions[["Taxon", "Confidence"]].to_csv(path, sep="\t")
        return self._scorer["score"](self.data / "cases" / name, path)

    def names(self, lineage: str) -> list[str | None]:
        """Kingdom to species as the scorer reads them, with None for no name."""
        return self._scorer["names"](lineage)

    @cached_property
    def _scorer(self) -> dict[str, Any]:
        scorer = runpy.run_path(str(scorer_path(self.data)))["score"].__globals__
        # It would spend most of its time splitting the same lineages again.
        scorer["names"] = cache(scorer["names"])
        return scorer
