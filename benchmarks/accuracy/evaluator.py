"""The cases, a classifier for each, and everyone's scores."""

from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.peer_answers import PEERS, cache_path, peer_answers
from benchmarks.common.cases import DOWNLOAD, Case, read_case, read_table
from benchmarks.common.scorer import Scorer, Scores
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, FitSettings
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.table import FEATURE_ID, Namer

# Those whose queries mix known and new species.
MIXED_CASES = ("unite", "warcup", "cbs-its2", "cbs-survey")
CASES = (*MIXED_CASES, "unite-strains", "taxxi-99", "taxxi-97", "taxxi-95", "taxxi-90")
_BATCH = 1000


def percent(outcomes: Iterable[bool]) -> float:
    """The percentage that is true."""
    return 100 * float(np.mean(list(outcomes)))


class Answers:
    """A classifier's findings on some reads, to be cut at any confidence."""

    def __init__(self, classifier: Classifier, reads: Sequences) -> None:
        parts = [classifier.assess(batch) for batch in reads.batches(_BATCH)]
        self._assessment = Assessment.concatenate(parts)
        self._namer = Namer(classifier.reference)
        self._index = pd.Index(reads.ids, name=FEATURE_ID)

    def at(self, confidence: float | None = DEFAULT_CONFIDENCE) -> pd.DataFrame:
        """The table that `classify` writes."""
        return pd.DataFrame(self._namer.columns(self._assessment, confidence, True), self._index)


class Evaluator:
    """Fits, classifies and scores on demand, each thing once."""

    def __init__(
        self, data: Path, cases: Iterable[str], kept: Path, threads: int, skip: Container[str] = ()
    ) -> None:
        self.data, self.cases, self.threads = data, list(cases), threads
        self.mixed_cases = [name for name in self.cases if name in (*MIXED_CASES, DOWNLOAD)]
        self._kept, self._skip = kept, skip
        self._fitted: dict[tuple[bytes, tuple[str, ...]], Classifier] = {}
        for method in ("case", "classifier", "answers", "ours", "peer", "_scorer"):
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

    def peer(self, name: str, peer: str) -> Scores | None:
        """A peer's scores, from the answers stored with the case if it has them."""
        stored = self.data / "cases" / name / "peers" / f"{PEERS[peer]}.tsv.gz"
        if stored.exists():
            return self.score(name, read_table(stored))
        return self.run_peer(name, peer, self.case(name))

    def run_peer(self, name: str, peer: str, case: Case) -> Scores | None:
        """A peer's scores on a case, whose reads may be edited. None if it is skipped."""
        if PEERS[peer] in self._skip and not cache_path(peer, case, self._kept).exists():
            return None
        return self.score(name, peer_answers(peer, case, self._kept))

    def score(self, name: str, predictions: pd.DataFrame) -> Scores:
        """The scores of any predictions for a case's queries."""
        return self._scorer(name).score(predictions)

    def _scorer(self, name: str) -> Scorer:
        return Scorer(self.case(name).lineages, self.case(name).truth)
