"""FASTQ files as sequencers write them: with adapters, barcodes and errors."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import dnaio
import numpy as np
from xopen import xopen

from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.sequences.batch import Sequences

_NANOPORE_ADAPTER = "TGTACTTCGTTCAGTTACGTATTGCTAAGGTTAACACAAAGACACCGACAACTTTCTTCAGCACCT"
_ILLUMINA_ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCACGATCTCGTATGCCGTCTTCTGCTTG"
_CYCLES = 250
_BASES_AT_ONCE = 2_000_000


def abundances(count: int, reads: int, orders: float = 2) -> np.ndarray:
    """Reads for each strain, falling evenly over some orders of magnitude."""
    shares = np.logspace(0, -orders, count)
    return np.rint(reads * shares / shares.sum()).astype(int)


class Run(NamedTuple):
    """Long reads, with shares of PCR chimeras and of broken molecules, at a relative depth.

    No read shows a homopolymer longer than `longest_run`, so no consensus can mend that.
    """

    sequencer: Sequencer
    chimeras: float = 0
    fragments: float = 0
    depth: float = 1
    longest_run: int | None = None

    def write(self, amplicons: Sequence[str], counts: np.ndarray, path: Path, seed: int) -> None:
        """Reads of either strand, which begin and end anywhere in their adapters."""
        rng, adapter = np.random.default_rng(seed), len(_NANOPORE_ADAPTER)
        tail = Sequences.from_strings([_NANOPORE_ADAPTER]).flipped(True).strings()[0]
        if self.longest_run:
            amplicons = [
                re.sub(rf"((.)\2{{{self.longest_run - 1}}})\2+", r"\1", a) for a in amplicons
            ]
        molecules = Sequences.from_strings(_NANOPORE_ADAPTER + each + tail for each in amplicons)
        with xopen(path, "wb", threads=0) as file:
            for reads in _shuffled(molecules, counts, rng):
                reads = _with_chimeras(reads, self.chimeras, rng) if self.chimeras else reads
                reads = reads.flipped(rng.random(len(reads)) < 0.5)
                reads = _with_fragments(reads, self.fragments, rng) if self.fragments else reads
                ends = reads.lengths - rng.integers(adapter, size=len(reads))
                reads = reads.cut(rng.integers(adapter, size=len(reads)), ends)
                file.write(self.sequencer.fastq(reads, rng))


def _with_fragments(reads: Sequences, share: float, rng: np.random.Generator) -> Sequences:
    """Some molecules broke before their adapters were ligated."""
    rows, adapter = reads.strings(), len(_NANOPORE_ADAPTER)
    for row in np.flatnonzero(rng.random(len(rows)) < share):
        whole = rows[row]
        rows[row] = whole[: rng.integers(adapter, len(whole) - adapter)] + whole[-adapter:]
    return Sequences.from_strings(rows, reads.ids)


def _with_chimeras(reads: Sequences, share: float, rng: np.random.Generator) -> Sequences:
    """Some reads switch to another template, at any 20 bases that the two have in common."""
    rows = reads.strings()
    for row in np.flatnonzero(rng.random(len(rows)) < share):
        one, other = rows[row], rows[rng.integers(len(rows))]
        place = rng.choice([p for p in range(len(one) - 20) if one[p : p + 20] in other])
        rows[row] = one[:place] + other[other.index(one[place : place + 20]) :]
    return Sequences.from_strings(rows, reads.ids)


def write_pairs(
    amplicons: Sequence[str],
    counts: np.ndarray,
    real: Sequence[Path],
    paths: Sequence[Path],
    seed: int,
) -> None:
    """Illumina pairs. Each takes the qualities of a real pair, and errs as often as they say."""
    rng, inserts = np.random.default_rng(seed), Sequences.from_strings(amplicons)
    mates = [
        np.array([list((s + _ILLUMINA_ADAPTER).ljust(_CYCLES, "G")[:_CYCLES].encode()) for s in x])
        for x in (inserts.strings(), inserts.flipped(True).strings())
    ]
    qualities = [np.array(list(_qualities(path)), np.uint8) for path in real]
    bases = np.frombuffer(b"ACGT", np.uint8)
    with ExitStack() as stack:
        files = [stack.enter_context(xopen(path, "wb", threads=0)) for path in paths]
        for reads in _shuffled(inserts, counts, rng):
            strains = [int(name.partition("_")[0]) for name in reads.ids]
            drawn = rng.integers(len(qualities[0]), size=len(reads))
            for file, mate, quality in zip(files, mates, qualities, strict=True):
                codes = np.searchsorted(bases, mate)[strains]
                wrong = rng.random(codes.shape) < (10 ** ((33.0 - quality) / 10))[drawn]
                codes[wrong] += rng.integers(1, 4, wrong.sum())
                rows = zip(reads.ids, bases[codes % 4], quality[drawn], strict=True)
                file.write(b"".join(b"@%b\n%b\n+\n%b\n" % (i.encode(), s, q) for i, s, q in rows))


def _qualities(path: Path) -> Iterator[list[int]]:
    with dnaio.open(path) as reads:
        yield from (list(read.qualities_as_bytes()[:_CYCLES]) for read in reads)


def _shuffled(
    molecules: Sequences, counts: np.ndarray, rng: np.random.Generator
) -> Iterator[Sequences]:
    """Batches of copies, whose IDs are their strain's row and their own."""
    rows = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    step = _BASES_AT_ONCE // int(molecules.lengths.mean())
    for first in range(0, len(rows), step):
        batch = molecules.take(rows[first : first + step])
        ids = [f"{strain}_{first + row}" for row, strain in enumerate(batch.ids)]
        yield Sequences(ids, batch.codes, batch.offsets)
