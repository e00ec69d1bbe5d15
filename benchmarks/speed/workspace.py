"""The inputs and fitted models of the speed benchmark, made once and kept in a work folder."""

import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import kraken, peers
from benchmarks.common.cases import Case, as_artifact, read_case, write_taxonomy
from benchmarks.common.commands import Cost, qiime
from benchmarks.speed.evolution import distinct_reads, evolve_reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta

NAIVE_BAYES = "naive-bayes"
# Species and sequences of each simulated reference; "unite" is the real one, or the download.
SIMULATED = {
    "tiny": (100, 400),
    "small": (500, 2_000),
    "large": (50_000, 100_000),
    "paper": (25_163, 251_630),
    "million": (200_000, 1_000_000),
}
_FEWEST_SPECIES = 50


class Reads(NamedTuple):
    """The same reads as a FASTA file and as an artifact."""

    size: int
    fasta: Path
    artifact: Path


@dataclass
class Workspace:
    """Makes each file when it is first asked for. A `scale` below 1 shrinks every input."""

    data: Path
    folder: Path
    threads: int
    scale: float

    def scaled(self, count: int, least: int = 1) -> int:
        """A size, at this run's scale."""
        return max(least, round(count * self.scale))

    @cached_property
    def case(self) -> Case:
        """The real reference and queries."""
        case = read_case(self.data, "unite")
        order = np.random.default_rng(0).permutation(len(case.lineages))
        rows = np.sort(order[: self.scaled(len(order), _FEWEST_SPECIES)])
        lineages = [case.lineages[row] for row in rows]
        return case._replace(sequences=case.sequences.take(rows), lineages=lineages)

    def queries(self, region: str) -> Sequences:
        """The real queries of one region."""
        rows = np.flatnonzero(self.case.truth["Region"] == region)
        if not len(rows):
            sys.exit(f"This section needs {region} reads, so a reference with both spacers.")
        return self.case.queries.take(rows)

    @property
    def scratch_folder(self) -> Path:
        """Where outputs go that no later run needs."""
        return self.folder / "scratch"

    def scratch(self, name: str) -> Path:
        """A free path for an output that is not kept."""
        path = self.scratch_folder / name
        path.parent.mkdir(exist_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        return path

    def reads(self, count: int, kind: str = "mixed", sources: Sequences | None = None) -> Reads:
        """Distinct reads evolved from the sources: by default, queries of all three regions."""
        fasta = self.folder / f"reads-{kind}-{count}.fasta"
        artifact = fasta.with_suffix(".qza")
        if not (fasta.exists() and artifact.exists()):
            batches = distinct_reads(self.case.queries if sources is None else sources, count)
            self._write_batches(batches, fasta)
            as_artifact(fasta, "FeatureData[Sequence]", artifact)
        return Reads(count, fasta, artifact)

    def labelled(self, name: str) -> tuple[Sequences, list[str]]:
        """A reference in memory."""
        real = self.case.sequences, self.case.lineages
        if name not in SIMULATED:
            return real
        return evolve_reference(*real, *self.simulated_size(name))

    def simulated_size(self, name: str) -> tuple[int, int]:
        """The species and the sequences of a simulated reference."""
        species, references = SIMULATED[name]
        return self.scaled(species, _FEWEST_SPECIES), self.scaled(references, 4 * _FEWEST_SPECIES)

    def reference(self, name: str) -> tuple[Path, Path]:
        """A reference's two artifacts."""
        artifacts = self.folder / f"{name}-seqs.qza", self.folder / f"{name}-taxonomy.qza"
        if not all(path.exists() for path in artifacts):
            sequences, lineages = self.labelled(name)
            fasta, table = self.scratch("reference.fasta"), self.scratch("reference.tsv")
            write_fasta(sequences, fasta)
            write_taxonomy(sequences.ids, lineages, table)
            as_artifact(fasta, "FeatureData[Sequence]", artifacts[0])
            as_artifact(table, "FeatureData[Taxonomy]", artifacts[1])
        return artifacts

    @cached_property
    def sintax_database(self) -> Path:
        """The real reference as SINTAX reads it."""
        path = self.scratch("unite-sintax.fasta")
        peers.write_sintax_database(*self.labelled("unite"), path)
        return path

    @cached_property
    def kraken_database(self) -> Path:
        """The real reference as Kraken 2 reads it."""
        return kraken.build_database(*self.labelled("unite"), self.scratch("unite-kraken"))

    def fit(self, name: str, method: str, threads: int | None = None) -> Cost:
        """Fit a classifier afresh, and keep it."""
        sequences, taxonomy = self.reference(name)
        fitted = self.scratch("fitted.qza")
        if method == NAIVE_BAYES:
            cost = peers.fit_naive_bayes(sequences, taxonomy, fitted)
        else:
            cost = qiime(
                "its2vec",
                "fit-classifier",
                i_reference_reads=sequences,
                i_reference_taxonomy=taxonomy,
                p_method=method,
                p_n_jobs=threads or self.threads,
                o_classifier=fitted,
            )
        fitted.replace(self._model(name, method))
        return cost

    def classifier(self, name: str, method: str) -> Path:
        """The classifier in the work folder, fitted first if there is none."""
        if not self._model(name, method).exists():
            self.fit(name, method)
        return self._model(name, method)

    def _model(self, name: str, method: str) -> Path:
        return self.folder / f"{name}-{method}.qza"

    def _write_batches(self, batches: Iterable[Sequences], path: Path) -> None:
        print(f"Simulating {path.name}", file=sys.stderr, flush=True)
        part = self.scratch("batch.fasta")
        with open(path, "wb") as fasta:
            for batch in batches:
                write_fasta(batch, part)
                fasta.write(part.read_bytes())
