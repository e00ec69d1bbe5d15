"""CPU time and peak memory of whole commands, side by side."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import dnaio
import numpy as np
from xopen import xopen

from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target, figure
from benchmarks.samples.runs import Run, abundances, write_pairs
from benchmarks.samples.strains import Strains
from benchmarks.samples.tools import KRAKEN, MINIMAP, OURS, run_tool
from q2_its2vec.core.samples.simulation import Sequencer


class Kind(NamedTuple):
    """A sample of Illumina reads, with one or two `mates`, or else of Nanopore reads.

    It has a `share` of the usual number of reads. Long reads are slow to simulate, so one part of
    them is written several times.
    """

    mates: int = 0
    species: int = 300
    share: float = 1
    flank: int = 0
    repeats: int = 1


KINDS = {
    "Illumina, forward": Kind(mates=1),
    "Illumina, paired": Kind(mates=2),
    "Illumina, paired, diverse": Kind(mates=2, species=1_800),
    "Nanopore": Kind(),
    "Nanopore, small": Kind(species=30, share=0.01),
    "Nanopore, 3 kb": Kind(flank=2_400, repeats=40),
}
_ORDERS, _SEED = 3, 0
# The peers take each read by itself, so their times on the first reads scale up.
_READS_FOR = {KRAKEN: 50_000, MINIMAP: 10_000}


def measure(strains: Strains, qualities: Sequence[Path], reads: int) -> Iterator[Target]:
    """Print the costs on each kind of sample, and yield the targets."""
    rows, targets = [], []
    for name, kind in KINDS.items():
        if kind.mates and not qualities:
            continue
        count = round(reads * kind.share)
        files = _sample_files(strains, kind, qualities, count)
        # Compiles the kernels.
        run_tool(OURS, strains, _first_reads(files, 1_000))
        cost = run_tool(OURS, strains, files)
        ours, kraken = cost.cpu_seconds, _scaled_seconds(KRAKEN, strains, files, count)
        minimap = None if kind.mates else _scaled_seconds(MINIMAP, strains, files, count)
        distinct = f"{_distinct_share(files):.0%}" if kind.mates else None
        times = figure(ours), figure(kraken), minimap and figure(minimap)
        rows.append([name, f"{count:,}", kind.species, distinct, *times, figure(cost.megabytes)])
        if kind.share < 1:
            continue
        bound = 1 if kind.mates else 2
        targets.append(Target(f"{name}: time over Kraken 2's", ours / kraken, "at most", bound))
        if minimap:
            targets.append(
                Target(f"{name}: minimap2's time over ours", minimap / ours, "at least", 5)
            )
        targets.append(Target(f"{name}: peak memory (MB)", cost.megabytes, "at most", 2000))
    header = ["Sample", "Reads", "Species", "Distinct", OURS, KRAKEN, MINIMAP, "Our memory (MB)"]
    print_table("CPU seconds for gzipped reads", header, rows)
    yield from targets


def _sample_files(
    strains: Strains, kind: Kind, qualities: Sequence[Path], reads: int
) -> list[Path]:
    """A sample's files, which are made once."""
    chosen = strains.held_out.sample(frac=1, random_state=_SEED)[: kind.species]
    counts = abundances(len(chosen), reads // kind.repeats, _ORDERS)
    stem = f"{'illumina' if kind.mates else 'nanopore'}-{kind.species}-{kind.flank}-{reads}"
    files = [strains.folder / f"{stem}_R{mate}.fastq.gz" for mate in (1, 2)]
    if not (done := strains.folder / f"{stem}.done").exists():
        if kind.mates:
            write_pairs(chosen["its2"], counts, qualities, files, _SEED)
        else:
            flank = "".join(np.random.default_rng(_SEED).choice(list("ACGT"), kind.flank))
            Run(Sequencer(0.03)).write(chosen["full"] + flank, counts, files[0], _SEED)
            part = files[0].read_bytes()
            with files[0].open("ab") as file:
                file.writelines([part] * (kind.repeats - 1))
        done.touch()
    return files[: kind.mates or 1]


def _first_reads(files: Sequence[Path], reads: int) -> list[Path]:
    heads = [path.with_name(f"first_R{mate}.fastq.gz") for mate, path in enumerate(files, 1)]
    for path, head in zip(files, heads, strict=True):
        with xopen(path, "rb", threads=0) as source, xopen(head, "wb", threads=0) as copy:
            copy.write(b"".join(islice(source, 4 * reads)))
    return heads


def _scaled_seconds(tool: str, strains: Strains, files: Sequence[Path], reads: int) -> float:
    some = min(_READS_FOR[tool], reads)
    start, part = (run_tool(tool, strains, _first_reads(files, n)).cpu_seconds for n in (1, some))
    return start + (part - start) * reads / some


def _distinct_share(files: Sequence[Path]) -> float:
    hashes = 0
    for path in files:
        with dnaio.open(path, open_threads=0) as reads:
            hashes = hashes * 31 + np.fromiter((hash(read.sequence) for read in reads), np.int64)
    return len(np.unique(hashes)) / np.size(hashes)
