"""A fitted classifier of any method: fitting, classifying, saving and loading.

The plugin names this class as it loads, so modules with kernels are imported only when used.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from q2_its2vec.core import storage
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_batches
from q2_its2vec.core.sequences.identifiers import check_lineages, count_reads
from q2_its2vec.core.settings import (
    DEFAULT_CONFIDENCE,
    DEFAULT_ORIENTATION,
    ORIENTATIONS,
    EmbeddingSettings,
    FitSettings,
)
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.table import FEATURE_ID, Namer, tsv_lines
from q2_its2vec.core.training.class_weights import LEAST_WEIGHT, taxon_weights

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference
    from q2_its2vec.core.vectors.embedding import Embedding

KIND = "classifier"
_READS_PER_TASK = 1_000
_SECONDS_BETWEEN_REPORTS = 5

Result = TypeVar("Result")
log = logging.getLogger(__name__)


def _model_class(method: str) -> Any:
    if method == "verified":
        from q2_its2vec.core.step4_methods.verified.model import VerifiedModel

        return VerifiedModel
    from q2_its2vec.core.step4_methods.forests.model import ForestModel

    return ForestModel


def _check_options(confidence: float | None, orientation: str) -> None:
    if confidence is not None and not (isinstance(confidence, Real) and 0 <= confidence <= 1):
        raise InputError(f"confidence must be a number from 0 to 1, not {confidence!r}.")
    if orientation not in ORIENTATIONS:
        raise InputError(
            f"read_orientation must be one of {listed(ORIENTATIONS)}, not {orientation!r}."
        )


def learn_embedding(sequences: Sequences, settings: EmbeddingSettings, n_jobs: int) -> Embedding:
    """Train k-mer vectors apart from a classifier, on sequences of either strand."""
    from q2_its2vec.core.step1_spacers.orientation import turn_forward
    from q2_its2vec.core.training.word2vec import train_embedding

    if not len(sequences):
        raise InputError("The sequences are empty.")
    return train_embedding(turn_forward(sequences), settings, n_jobs)


@dataclass(frozen=True, eq=False)
class Classifier:
    """A method's model, with the reference and the settings that it was fitted on."""

    reference: Reference
    settings: FitSettings
    model: Any
    weights: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        sequences: Sequences,
        lineages: Sequence[str],
        settings: FitSettings,
        embedding: Embedding | None = None,
        class_weight: Mapping[str, float] | None = None,
        n_jobs: int = 1,
    ) -> Classifier:
        """Fit on sequences with one lineage each; `class_weight` maps lineages to weights."""
        from q2_its2vec.core.reference.reference import Reference

        check_lineages(sequences.ids, lineages)
        if embedding is not None:
            settings.check_suits(embedding.settings)
        log.info("Fitting by the %s method on %s references", settings.method, f"{len(lineages):,}")
        reference = Reference.build(sequences, lineages)
        weights = None if class_weight is None else taxon_weights(lineages, class_weight)
        model = _model_class(settings.method).fit(reference, settings, embedding, n_jobs)
        return cls(reference, settings, model, weights)

    def classify(
        self,
        reads: Sequences,
        confidence: float | None = DEFAULT_CONFIDENCE,
        orientation: str = DEFAULT_ORIENTATION,
        n_jobs: int = 1,
    ) -> pd.DataFrame:
        """Return each read's taxon, confidence and evidence; a confidence of None cuts nothing."""
        _check_options(confidence, orientation)
        parts = self._assess([reads], orientation, n_jobs, lambda _, assessment: assessment)
        whole = Assessment.concatenate([self._no_reads, *parts])
        columns = self._namer.columns(whole, confidence, evidence=True)
        columns |= {name: columns[name].astype(float) for name in self._namer.numeric_columns}
        return pd.DataFrame(columns, index=pd.Index(reads.ids, dtype=object, name=FEATURE_ID))

    def classify_file(
        self,
        fasta: str | Path,
        tsv: str | Path,
        confidence: float | None = DEFAULT_CONFIDENCE,
        orientation: str = DEFAULT_ORIENTATION,
        n_jobs: int = 1,
        evidence: bool = True,
    ) -> None:
        """Stream the reads of a FASTA file into a table like that of `classify`."""
        _check_options(confidence, orientation)
        total = count_reads(fasta)
        log.info("Classifying %s reads", f"{total:,}")
        header = [FEATURE_ID, *self._namer.columns(self._no_reads, confidence, evidence)]

        def format_rows(reads: Sequences, assessment: Assessment) -> tuple[int, bytes]:
            columns = self._namer.columns(assessment, confidence, evidence).values()
            return len(reads), tsv_lines([reads.ids, *(column.tolist() for column in columns)])

        done, reported = 0, time.monotonic()
        with open(tsv, "wb") as table:
            table.write(tsv_lines([[name] for name in header]))
            for count, lines in self._assess(read_batches(fasta), orientation, n_jobs, format_rows):
                table.write(lines)
                done += count
                if done == total or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    log.info("Classified %s of %s reads", f"{done:,}", f"{total:,}")
                    reported = time.monotonic()

    def parts(self) -> storage.Parts:
        """All that classifying needs."""
        parts: storage.Parts = {"settings": asdict(self.settings)}
        parts |= storage.prefixed("reference", self.reference.parts())
        parts |= storage.prefixed("model", self.model.parts())
        if self.weights is not None:
            parts["weights"] = self.weights
        return parts

    def save(self, directory: str | Path) -> None:
        """Write the classifier into a directory."""
        storage.save(directory, KIND, self.parts())

    @classmethod
    def load(cls, directory: str | Path) -> Classifier:
        """Open a saved classifier, refusing one that is damaged or too new."""
        return cls.from_stored(storage.load(directory, KIND))

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Classifier:
        """Rebuild a classifier, checking all that its kernels rely on."""
        from q2_its2vec.core.reference.reference import Reference

        with storage.reading("the classifier"):
            settings = FitSettings(**stored.value("settings"))
            reference = Reference.from_stored(stored.within("reference"))
            weights = None
            if "weights" in stored:
                nodes = len(reference.taxonomy)
                weights = stored.array("weights", np.float64, (nodes,))
                in_range = weights.min() >= LEAST_WEIGHT and weights.max() <= nodes
                storage.require(in_range, "the class weights")
            load_model = _model_class(settings.method).from_stored
            model = load_model(stored.within("model"), reference, settings)
        return cls(reference, settings, model, weights)

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self.reference)

    @property
    def _no_reads(self) -> Assessment:
        return Assessment.unassigned(0, len(self.reference.taxonomy.rank_names))

    def _assess(
        self,
        batches: Iterable[Sequences],
        orientation: str,
        n_jobs: int,
        finish: Callable[[Sequences, Assessment], Result],
    ) -> Iterator[Result]:
        from q2_its2vec.core.compiled import map_threads

        def work(reads: Sequences) -> Result:
            return finish(reads, self.model.assess(reads, ORIENTATIONS[orientation], self.weights))

        tasks = (task for batch in batches for task in batch.batches(_READS_PER_TASK))
        return map_threads(work, tasks, n_jobs)
