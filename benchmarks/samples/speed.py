"""CPU time a read and peak memory of whole commands, side by side."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import dnaio
import numpy as np

from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target, figure
from benchmarks.samples.runs import Run, abundances, write_pairs
from benchmarks.samples.strains import Strains
from benchmarks.samples.tools import KRAKEN, MINIMAP, OURS, run_tool
from q2_its2vec.core.samples.simulation import Sequencer

_SPECIES, _ORDERS = 300, 3
_FEW_READS, _READS_FOR_MINIMAP = 1_000, 5_000
_SEED = 0


def measure(strains: Strains, qualities: Sequence[Path], reads: int) -> Iterator[Target]:
    """Print the costs on each kind of run, and yield the targets."""
    rows, targets = [], []
    for kind in ("Illumina, forward", "Illumina, paired", "Nanopore", "Nanopore, long"):
        if kind.startswith("Illumina") and not qualities:
            continue
        files = sample_files(strains, kind, qualities, reads)
        # Compiles the kernels.
        run_tool(OURS, strains, sample_files(strains, kind, qualities, _FEW_READS))
        ours, kraken = (run_tool(tool, strains, files) for tool in (OURS, KRAKEN))
        times = [ours.cpu_seconds, kraken.cpu_seconds]
        bound = 2 if kind.startswith("Nanopore") else 1
        targets.append(
            Target(f"{kind}: time over Kraken 2's", times[0] / times[1], "at most", bound)
        )
        targets.append(Target(f"{kind}: peak memory (MB)", ours.megabytes, "at most", 2000))
        if kind == "Nanopore":
            small, large = (
                run_tool(MINIMAP, strains, sample_files(strains, kind, qualities, size)).cpu_seconds
                for size in (_FEW_READS, _READS_FOR_MINIMAP)
            )
            times.append((large - small) / (_READS_FOR_MINIMAP - _FEW_READS) * reads)
            targets.append(Target("minimap2's time over ours", times[2] / times[0], "at least", 5))
        cells = [*map(figure, times), None][:3]
        rows.append([kind, f"{_distinct_share(files):.0%}", *cells, figure(ours.megabytes)])
    header = ["Reads", "Distinct", OURS, KRAKEN, f"{MINIMAP}, scaled up", "Our peak memory (MB)"]
    print_table(f"CPU seconds for {reads:,} gzipped reads of {_SPECIES} species", header, rows)
    yield from targets


def sample_files(strains: Strains, kind: str, qualities: Sequence[Path], reads: int) -> list[Path]:
    """A sample's files, which are made once."""
    chosen = strains.held_out.sample(min(_SPECIES, len(strains.held_out)), random_state=_SEED)
    counts, is_illumina = abundances(len(chosen), reads, _ORDERS), kind.startswith("Illumina")
    stem = "illumina" if is_illumina else kind.lower().replace(", ", "-")
    files = [strains.folder / f"{stem}-{reads}_R{mate}.fastq.gz" for mate in (1, 2)]
    if not (done := strains.folder / f"{stem}-{reads}.done").exists():
        if is_illumina:
            write_pairs(chosen["its2"], counts, qualities, files, _SEED)
        else:
            flank = "".join(np.random.default_rng(_SEED).choice(list("ACGT"), 2_400))
            amplicons = chosen["full"] + flank * kind.endswith("long")
            Run(Sequencer(0.03)).write(amplicons, counts, files[0], _SEED)
        done.touch()
    return files if kind.endswith("paired") else files[:1]


def _distinct_share(files: Sequence[Path]) -> float:
    hashes = 0
    for path in files:
        with dnaio.open(path) as reads:
            hashes = hashes * 31 + np.fromiter((hash(read.sequence) for read in reads), np.int64)
    return len(np.unique(hashes)) / np.size(hashes)
