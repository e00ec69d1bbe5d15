"""Costs of classifying, and how they are shown."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.common.commands import Cost, qiime
from benchmarks.common.tables import print_table
from benchmarks.common.targets import figure
from benchmarks.speed.workspace import Reads, Workspace
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.plugin.compat import Artifact

FEW_READS = 100
MANY_READS = 100_000


def print_costs(title: str, costs: Mapping[str, Cost]) -> None:
    """Print a table of whole commands."""
    rows = ([name, *map(figure, cost[:3])] for name, cost in costs.items())
    print_table(title, ["Command", "Wall (s)", "CPU (s)", "Peak memory (MB)"], rows)


def print_per_read(title: str, seconds: Mapping[str, float]) -> None:
    """Print a table of costs per read."""
    rows = ([name, figure(value * 1e6)] for name, value in seconds.items())
    print_table(title, ["Classifier", "Microseconds per read"], rows)


def classify(
    work: Workspace,
    classifier: Path,
    reads: Reads,
    threads: int,
    environment: Mapping[str, str] | None = None,
) -> Cost:
    """Run the whole `qiime its2vec classify` command."""
    return qiime(
        "its2vec",
        "classify",
        environment,
        i_reads=reads.artifact,
        i_classifier=classifier,
        p_n_jobs=threads,
        o_classification=work.scratch("classification.qza"),
    )


def load(classifier: Path) -> Classifier:
    """Open a classifier in this process."""
    return Artifact.load(classifier).view(Classifier)


def slope(sizes: Sequence[Reads], seconds: Callable[[Reads], float], repeats: int = 3) -> float:
    """Seconds a read, from a smaller and a larger input, so that start-up cancels out.

    The best of the repeats leaves out compiling, and other loads on the machine.
    """
    small, large = sizes
    start_up, whole = (min(seconds(reads) for _ in range(repeats)) for reads in sizes)
    extra = whole - start_up
    # Where noise hides the difference there is no figure, and so no target is met.
    return extra / (large.size - small.size) if extra > 0 else math.nan


def slope_in_process(
    work: Workspace, classifier: Classifier, sizes: Sequence[Reads], threads: int = 1
) -> float:
    """Seconds a read from a FASTA file to a table, without QIIME 2's packing and checksums."""
    table = work.scratch("classification.tsv")
    return slope(
        sizes, lambda reads: timed(classifier.classify_file, reads.fasta, table, n_jobs=threads)
    )


def timed(function: Callable[..., object], *arguments: object, **options: object) -> float:
    """The wall time of a call."""
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def two_sizes(work: Workspace, count: int) -> list[Reads]:
    """A few reads, and about so many."""
    return [work.reads(FEW_READS), work.reads(work.scaled(count, 2 * FEW_READS))]
