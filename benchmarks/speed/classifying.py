"""Sections that classify against the real reference."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import q2_its2vec
from benchmarks.common import kraken, peers
from benchmarks.common.commands import QIIME, Cost, qiime, run
from benchmarks.common.targets import Target
from benchmarks.speed.measures import (
    FEW_READS,
    MANY_READS,
    classify,
    load,
    print_costs,
    print_per_read,
    slope,
    slope_in_process,
    two_sizes,
)
from benchmarks.speed.workspace import NAIVE_BAYES, Reads, Workspace
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.genes import known_genes
from q2_its2vec.core.step1_spacers.spacers import find_spacers

_SINTAX_READS = 3_000
_NAIVE_BAYES_READS = 500
_IN_PROCESS_READS = 30_000
_STREAMED_READS = (500_000, 5_000_000)
_LONG_READS = (1_500, 5_000)


def per_read(work: Workspace) -> Iterator[Target]:
    """The cost of a read on one core beside the peers, and the gain from a second thread."""
    classifier, bayes = work.classifier("unite", "verified"), work.classifier("unite", NAIVE_BAYES)
    output = work.scratch("peer.qza")
    ours, sintax = _command_slope(work, classifier), _sintax_slope(work)
    naive_bayes = slope(
        two_sizes(work, _NAIVE_BAYES_READS),
        lambda reads: peers.naive_bayes(reads.artifact, bayes, output).seconds,
        repeats=1,
    )
    kraken2 = slope(two_sizes(work, MANY_READS), lambda reads: _kraken(work, reads, 1).seconds)
    loaded, sizes = load(classifier), two_sizes(work, _IN_PROCESS_READS)
    one, two = (slope_in_process(work, loaded, sizes, threads) for threads in (1, 2))
    costs = {
        "`classify`, one thread": ours,
        "`its2vec classify`, one thread": slope(
            two_sizes(work, MANY_READS),
            lambda reads: _own_command(work, classifier, reads, 1).seconds,
        ),
        "SINTAX, one thread": sintax,
        "Naive Bayes, one thread": naive_bayes,
        "Kraken 2, one thread": kraken2,
        "`classify` without QIIME 2's packing, one thread": one,
        "`classify` without QIIME 2's packing, two threads": two,
    }
    print_per_read("Distinct reads: a third each of full ITS, ITS1 and ITS2", costs)
    yield Target("Per read: times faster than SINTAX", sintax / ours, "at least", 50)
    yield Target("Per read: times Kraken 2's time", ours / kraken2, "at most", 4)
    yield Target("Per read: times faster than naive Bayes", naive_bayes / ours, "at least", 300)
    yield Target("Two threads against one, without QIIME 2's packing", one / two, "at least", 1.8)


def hftc(work: Workspace) -> Iterator[Target]:
    """The cost of a read on one core by the papers' methods, beside SINTAX."""
    costs = {m: _command_slope(work, work.classifier("unite", m)) for m in ("hftc", "its2vec")}
    costs["SINTAX"] = _sintax_slope(work)
    print_per_read("The papers' methods on one thread", costs)
    ratio = costs["SINTAX"] / costs["hftc"]
    yield Target("`hftc` per read: times faster than SINTAX", ratio, "at least", 10)


def command(work: Workspace) -> Iterator[Target]:
    """The whole command on 100,000 reads beside peers, and on 100 beside QIIME 2's overhead."""
    classifier = work.classifier("unite", "verified")
    few, many = two_sizes(work, MANY_READS)
    small, overhead = _warm(work, classifier, few), _overhead(work, few)
    large, sintax = (
        classify(work, classifier, many, work.threads),
        _sintax(work, many, work.threads),
    )
    costs = {
        f"`classify`, {many.size:,} reads": large,
        f"`its2vec classify`, {many.size:,} reads": _own_command(
            work, classifier, many, work.threads
        ),
        f"`its2vec classify`, {few.size} reads": _own_command(work, classifier, few, work.threads),
        f"SINTAX, {many.size:,} reads": sintax,
        f"Kraken 2, {many.size:,} reads": _kraken(work, many, work.threads),
        f"`classify`, {few.size} reads": small,
        f"QIIME 2's overhead: `feature-table merge-seqs`, {few.size} reads": overhead,
    }
    print_costs(f"Whole commands on {work.threads} threads", costs)
    ratio, extra = sintax.seconds / large.seconds, small.seconds - overhead.seconds
    yield Target(f"{many.size:,} reads: times faster than SINTAX", ratio, "at least", 10)
    yield Target(f"{few.size} reads: seconds above QIIME 2's overhead", extra, "at most", 3)


def read_only(work: Workspace) -> Iterator[Target]:
    """The first use, which compiles, and the next, from an install that cannot be written to."""
    classifier, few = work.classifier("unite", "verified"), work.reads(FEW_READS)
    install = work.scratch("install")
    source = Path(q2_its2vec.__file__).parent
    shutil.copytree(source, install / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the place of each cache folder stops root too, as permissions would not.
    for package in install.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    environment = {"PYTHONPATH": str(install), "XDG_CACHE_HOME": str(work.scratch("user-cache"))}
    first, second = (classify(work, classifier, few, work.threads, environment) for _ in range(2))
    overhead = _overhead(work, few)
    costs = {"First use": first, "Second use": second, "QIIME 2's overhead": overhead}
    print_costs(f"`classify` on {few.size} reads from a read-only install", costs)
    extra = second.seconds - overhead.seconds
    yield Target("Read-only install: seconds above QIIME 2's overhead", extra, "at most", 3)


def streaming(work: Workspace) -> Iterator[Target]:
    """Memory and time on 5 million ITS2 reads."""
    classifier = work.classifier("unite", "verified")
    counts = [FEW_READS, *(work.scaled(count, 2 * FEW_READS) for count in _STREAMED_READS)]
    few, some, most = (work.reads(count, "its2", work.queries("its2")) for count in counts)
    costs = {few: _warm(work, classifier, few)}
    costs |= {reads: classify(work, classifier, reads, work.threads) for reads in (some, most)}
    named = {f"{reads.size:,} reads": cost for reads, cost in costs.items()}
    print_costs(f"`classify` on ITS2 reads, {work.threads} threads", named)
    early, late = (slope([few, reads], lambda r: costs[r].seconds) for reads in (some, most))
    extra = costs[most].megabytes - costs[few].megabytes
    yield Target(f"{most.size:,} reads: MB above {few.size} reads", extra, "at most", 1000)
    yield Target("Time a read, against a tenth as many reads", late / early, "at most", 1.2)


def lengths(work: Workspace) -> Iterator[Target]:
    """The cost of a read from 100 to 5,000 bases, beside SINTAX."""
    classifier, full = load(work.classifier("unite", "verified")), work.queries("full")
    genes = dict(zip(known_genes().ids, known_genes().strings(), strict=True))
    rng = np.random.default_rng(0)
    junk = ["".join(rng.choice(list("ACGT"), _LONG_READS[1])) for _ in range(2)]
    long = {
        "rRNA-flanks": _with_flanks(full, genes["18S"], genes["28S"]),
        "random-flanks": _with_flanks(full, *junk),
    }
    bare = full.cut(*find_spacers(full).spans[:, 1].T)
    kinds = {"100-bases": full.cut(0, 100), "bare-ITS2": bare, "full-ITS": full, **long}
    counts = FEW_READS, work.scaled(1_000, 2 * FEW_READS), work.scaled(10_000, 2 * FEW_READS)
    ours, costs = {}, {}
    for kind, sources in kinds.items():
        few, some, many = (work.reads(count, kind, sources) for count in counts)
        ours[kind] = costs[f"`classify`, {kind}"] = slope_in_process(work, classifier, [few, many])
        costs[f"SINTAX, {kind}"] = slope([few, some], lambda r: _sintax(work, r, 1).seconds)
    print_per_read("Read lengths, on one thread, without QIIME 2's packing", costs)
    for kind in long:
        yield Target(
            f"A read with {kind}: times its ITS", ours[kind] / ours["full-ITS"], "at most", 2
        )


def _with_flanks(full: Sequences, before: str, after: str) -> Sequences:
    """Full ITS in the middle of a long amplicon."""
    lengths = np.random.default_rng(0).integers(*_LONG_READS, len(full))
    pairs = zip(full.strings(), np.maximum(lengths - full.lengths, 2) // 2, strict=True)
    return Sequences.from_strings(before[-half:] + its + after[:half] for its, half in pairs)


def _warm(work: Workspace, classifier: Path, reads: Reads) -> Cost:
    """The quicker of two runs, since the first may compile."""
    return min(classify(work, classifier, reads, work.threads) for _ in range(2))


def _command_slope(work: Workspace, classifier: Path) -> float:
    sizes = two_sizes(work, MANY_READS)
    return slope(sizes, lambda reads: classify(work, classifier, reads, 1).seconds)


def _own_command(work: Workspace, classifier: Path, reads: Reads, threads: int) -> Cost:
    files = reads.fasta, "--classifier", classifier, "--output", work.scratch("classification.tsv")
    return run(QIIME.with_name("its2vec"), "classify", *files, "--n-jobs", threads)


def _overhead(work: Workspace, reads: Reads) -> Cost:
    """An action that only copies the same reads."""
    merged = work.scratch("merged.qza")
    return qiime("feature-table", "merge-seqs", i_data=reads.artifact, o_merged_data=merged)


def _sintax(work: Workspace, reads: Reads, threads: int) -> Cost:
    return peers.sintax(reads.fasta, work.sintax_database, work.scratch("sintax.tsv"), threads)


def _kraken(work: Workspace, reads: Reads, threads: int) -> Cost:
    return kraken.classify(reads.fasta, work.kraken_database, work.scratch("kraken.tsv"), threads)


def _sintax_slope(work: Workspace) -> float:
    return slope(two_sizes(work, _SINTAX_READS), lambda reads: _sintax(work, reads, 1).seconds)
