"""A fitted classifier of any method. `Classifier.examine` calls a read's steps in order.

The plugin names this class as it loads, so modules with kernels are imported only when used.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from q2_its2vec.core import storage
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.files import open_output, rereadable
from q2_its2vec.core.progress import LoggedProgress
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_batches
from q2_its2vec.core.sequences.identifiers import count_reads
from q2_its2vec.core.settings import (
    DEFAULT_CONFIDENCE,
    DEFAULT_ORIENTATION,
    ORIENTATIONS,
    EmbeddingSettings,
    FitSettings,
)
from q2_its2vec.core.step4_methods.novelty import (
    IS_NEW,
    Novelty,
    check_novelty,
    estimate_mix,
    mix_with_novelty,
)
from q2_its2vec.core.step4_methods.protocol import MixModel, Model, Paths
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.rank_columns import RankColumns
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON, Namer, tsv_lines
from q2_its2vec.core.taxonomy.reconciliation import Reconciliation
from q2_its2vec.core.versions import METHOD_VERSIONS, is_outdated

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference
    from q2_its2vec.core.step2_search.hits import Hits
    from q2_its2vec.core.step2_search.searcher import Searcher
    from q2_its2vec.core.step3_screen.gate import Gate
    from q2_its2vec.core.step3_screen.screening import Screening
    from q2_its2vec.core.vectors.embedding import Embedding

KIND = "classifier"
# Of a row of the expected accuracy.
OUTCOME_COLUMNS = dict.fromkeys(("region", "rank", "novelty"), str) | dict.fromkeys(
    ("queries", "right", "wrong"), int
)
_READS_PER_TASK = 2_000
# Enough to estimate a share to within a point.
_READS_TO_ESTIMATE = 20_000

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Examination(NamedTuple):
    """What each step found for a batch of reads."""

    hits: Hits
    screening: Screening
    paths: Paths


def _model_class(method: str) -> type[Model]:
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


def _every_nth(batches: Iterable[Sequences], step: int) -> Iterator[Sequences]:
    seen = 0
    for batch in batches:
        yield batch.take(range(-seen % step, len(batch), step))
        seen += len(batch)


def learn_embedding(sequences: Sequences, settings: EmbeddingSettings, n_jobs: int) -> Embedding:
    """Train k-mer vectors apart from a classifier, on sequences of either strand."""
    from q2_its2vec.core.reference.orienting import turn_forward
    from q2_its2vec.core.training.word2vec import train_embedding

    if not len(sequences):
        raise InputError("The sequences are empty.")
    return train_embedding(turn_forward(sequences), settings, n_jobs)


@dataclass(frozen=True, eq=False)
class Classifier:
    """A method's model, with the searchable reference and the gate that every method has."""

    settings: FitSettings
    searcher: Searcher
    gate: Gate
    model: Model
    weights: np.ndarray | None
    expected_accuracy: list[dict[str, Any]]
    reconciliation: Reconciliation

    @property
    def reference(self) -> Reference:
        """What it was fitted on."""
        return self.searcher.reference

    def examine(
        self, reads: Sequences, strand: int = 0, left_out: np.ndarray | None = None
    ) -> Examination:
        """Take a batch of reads through steps 1 to 4. A strand of 0 is decided per read."""
        from q2_its2vec.core.step1_spacers.locate import locate
        from q2_its2vec.core.step3_screen.screening import screen, unscreened
        from q2_its2vec.core.step4_methods.choosing import choose_paths

        located = locate(reads, strand, self.reference)
        hits = self.searcher.search(located, left_out)
        if self.settings.as_published:
            return Examination(hits, unscreened(hits), self.model.choose_paths(hits, self.weights))
        screening = screen(self.gate, self.searcher, hits)
        paths = choose_paths(self.model, self.reference, hits, screening.chimeras, self.weights)
        return Examination(hits, screening, paths)

    def assess(
        self, reads: Sequences, strand: int = 0, left_out: np.ndarray | None = None
    ) -> Assessment:
        """Examine a batch of reads, and keep what step 5 turns into rows."""
        return Assessment.of(*self.examine(reads, strand, left_out))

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
        from q2_its2vec.core.training.fit import fit_classifier

        return fit_classifier(sequences, lineages, settings, embedding, class_weight, n_jobs)

    def classify(
        self,
        reads: Sequences,
        confidence: float | None = DEFAULT_CONFIDENCE,
        orientation: str = DEFAULT_ORIENTATION,
        n_jobs: int = 1,
        *,
        novelty: Novelty = None,
    ) -> pd.DataFrame:
        """Return each read's taxon, confidence and evidence; a confidence of None cuts nothing."""
        _check_options(confidence, orientation)
        if novelty is not None:
            adapted = self.assuming(novelty, [reads], len(reads), orientation, n_jobs)
            return adapted.classify(reads, confidence, orientation, n_jobs)
        parts = self._map_reads([reads], orientation, n_jobs, lambda _, assessment: assessment)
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
        *,
        novelty: Novelty = None,
        rank_columns: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Stream a file's reads into a table like that of `classify`, or of a column per rank.

        "-" is standard input or output. `progress` is told the reads done and their total.
        """
        _check_options(confidence, orientation)
        progress = progress or LoggedProgress()
        by_rank = RankColumns(self.reference.taxonomy) if rank_columns else None

        def columns_of(assessment: Assessment) -> dict[str, np.ndarray]:
            columns = adapted._namer.columns(assessment, confidence, evidence and not by_rank)
            return by_rank(columns[TAXON]) if by_rank else columns

        def format_rows(reads: Sequences, assessment: Assessment) -> tuple[int, bytes]:
            columns = columns_of(assessment).values()
            return len(reads), tsv_lines([reads.ids, *(column.tolist() for column in columns)])

        with open_output(tsv) as table, rereadable(fasta) as fasta:
            done, total = 0, count_reads(fasta)
            progress(done, total)
            adapted = self.assuming(novelty, read_batches(fasta), total, orientation, n_jobs)
            table.write(tsv_lines([[name] for name in (FEATURE_ID, *columns_of(self._no_reads))]))
            for count, lines in adapted._map_reads(
                read_batches(fasta), orientation, n_jobs, format_rows
            ):
                table.write(lines)
                done += count
                progress(done, total)

    def assuming(
        self,
        novelty: Novelty,
        batches: Iterable[Sequences],
        total: int,
        orientation: str,
        n_jobs: int,
    ) -> Classifier:
        """The classifier for a share of new species, or for the mix that these reads show."""
        if novelty is None:
            return self
        check_novelty(novelty)
        if not isinstance(self.model, MixModel):
            raise InputError("novelty needs a calibrated classifier, and this one is as published.")
        if not isinstance(novelty, str):
            return replace(
                self, model=self.model.assuming(mix_with_novelty(self.model.mix, novelty))
            )
        sample = _every_nth(batches, 1 + total // _READS_TO_ESTIMATE)
        kinds = self._map_reads(sample, orientation, n_jobs, lambda _, each: each.query_kinds)
        mix = estimate_mix(np.concatenate([self._no_reads.query_kinds, *kinds]), self.model.mix)
        log.info("An estimated %.0f%% of the reads are of new species", 100 * mix[IS_NEW].sum())
        return replace(self, model=self.model.assuming(mix))

    def parts(self) -> storage.Parts:
        """All that classifying needs."""
        parts: storage.Parts = {
            "settings": asdict(self.settings),
            "expected": self.expected_accuracy,
            "reconciled": self.reconciliation.to_json(),
        }
        parts["method_version"] = METHOD_VERSIONS[self.settings.method]
        parts |= storage.prefixed("gate", self.gate.parts())
        parts |= storage.prefixed("reference", self.reference.parts())
        parts |= storage.prefixed("model", self.model.parts())
        if self.weights is not None:
            parts["weights"] = self.weights
        return parts

    def save(self, directory: str | Path) -> None:
        """Write the classifier into a directory."""
        storage.save(directory, KIND, self.parts())

    @classmethod
    def load(cls, directory: str | Path, n_jobs: int = 1) -> Classifier:
        """Open a classifier's folder or .qza file, refusing one that is damaged or too new."""
        return cls.from_stored(storage.load(directory, KIND), n_jobs)

    @classmethod
    def from_stored(cls, stored: storage.Stored, n_jobs: int = 1) -> Classifier:
        """Rebuild a classifier, checking all that kernels rely on; fit an outdated one again."""
        from q2_its2vec.core.step2_search.searcher import Searcher
        from q2_its2vec.core.step3_screen.gate import Gate
        from q2_its2vec.core.stored_inputs import StoredInputs

        settings, reference, _, weights = inputs = StoredInputs.from_stored(stored)
        moves = Reconciliation.from_json(
            stored.value("reconciled") if stored.format_version > 1 else []
        )
        if is_outdated(stored, settings.method):
            from q2_its2vec.core.training.migration import fit_again

            classifier = fit_again(inputs, n_jobs)
            return replace(classifier, reconciliation=moves) if moves.to_json() else classifier
        with storage.reading("the classifier"):
            searcher = Searcher(reference).preferring(weights)
            gate = Gate.from_stored(stored.within("gate"))
            model = _model_class(settings.method).from_stored(
                stored.within("model"), searcher, settings
            )
            expected = stored.value("expected")
            storage.require(isinstance(expected, list), "the expected accuracy")
            for row in expected:
                kinds = {key: type(value) for key, value in row.items()}
                storage.require(
                    kinds == OUTCOME_COLUMNS and row["queries"] > 0, "the expected accuracy"
                )
        return cls(settings, searcher, gate, model, weights, expected, moves)

    @classmethod
    def check(cls, stored: storage.Stored) -> None:
        """Refuse what `from_stored` would, without fitting anything."""
        from q2_its2vec.core.stored_inputs import StoredInputs

        if not is_outdated(stored, StoredInputs.from_stored(stored).settings.method):
            cls.from_stored(stored)

    @cached_property
    def _namer(self) -> Namer:
        mix = self.model.mix if isinstance(self.model, MixModel) else None
        return Namer(self.reference, mix)

    @cached_property
    def _no_reads(self) -> Assessment:
        return self.assess(Sequences.from_strings([]))

    def _map_reads(
        self,
        batches: Iterable[Sequences],
        orientation: str,
        n_jobs: int,
        finish: Callable[[Sequences, Assessment], Result],
    ) -> Iterator[Result]:
        from q2_its2vec.core.compiled import map_threads

        def work(reads: Sequences) -> Result:
            return finish(reads, self.assess(reads, ORIENTATIONS[orientation]))

        tasks = (task for batch in batches for task in batch.batches(_READS_PER_TASK))
        return map_threads(work, tasks, n_jobs)
