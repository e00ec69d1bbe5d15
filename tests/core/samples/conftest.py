from itertools import count

import numpy as np
import pytest

from q2_its2vec.core.samples.calls import Encoder
from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fastq import read_blocks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def random_bases(rng):
    return lambda length: "".join(rng.choice(list("ACGT"), length))


@pytest.fixture
def fastq(tmp_path):
    """Writes a file of bytes, or of reads: bases at Q40, or pairs of bases and qualities."""
    numbers = count()

    def write(reads):
        if not isinstance(reads, bytes):
            pairs = ((r, "I" * len(r)) if isinstance(r, str) else r for r in reads)
            reads = "".join(f"@r{i}\n{b}\n+\n{q}\n" for i, (b, q) in enumerate(pairs)).encode()
        (path := tmp_path / f"{next(numbers)}.fastq").write_bytes(reads)
        return path

    return write


@pytest.fixture
def encoded(fastq):
    return lambda reads: Encoder()(next(read_blocks(fastq(reads))))


@pytest.fixture
def sequenced(fastq, rng):
    """Writes so many noisy reads of each template, on either strand."""

    def write(counts, *settings, **more):
        rows = np.repeat(np.arange(len(counts)), list(counts.values()))
        templates = Sequences.from_strings(counts).take(rng.permutation(rows))
        templates = templates.flipped(rng.random(len(rows)) < 0.5)
        return fastq(Sequencer(*settings, **more).fastq(templates, rng))

    return write
