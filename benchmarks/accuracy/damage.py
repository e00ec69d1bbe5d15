"""Real sequences, damaged as reads and references really are."""

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers, has_both_spacers

JOINT = "N" * 10


def whole_rows(sequences: Sequences) -> np.ndarray:
    """The rows that are forward and have both spacers."""
    strands, spans, _ = find_spacers(sequences)
    return np.flatnonzero(has_both_spacers(spans) & (strands > 0))


def random_bases(count: int, rng: np.random.Generator) -> str:
    """Each base equally likely."""
    return "".join(rng.choice(list("ACGT"), count))


def with_runs_of_n(reads: list[str], runs: int, rng: np.random.Generator) -> list[str]:
    """Stretches of 30 bases masked at random places."""
    for _ in range(runs):
        starts = [rng.integers(max(len(read) - 30, 1)) for read in reads]
        reads = [
            read[:at] + "N" * 30 + read[at + 30 :] for read, at in zip(reads, starts, strict=True)
        ]
    return reads


def joined_pairs(reads: list[str], length: int) -> list[str]:
    """Each read's two ends of this length, joined by N whether they overlap or not."""
    return [read[:length] + JOINT + read[-length:] for read in reads]


def chimeras(
    first: Sequences, second: Sequences, spacer: int | None, rng: np.random.Generator
) -> list[str]:
    """Whole sequences joined within 5.8S, or at a like place in the middle half of a spacer."""
    shares, cuts = rng.uniform(0.25, 0.75, len(first)), []
    for parent in (first, second):
        spans = find_spacers(parent).spans
        start, end = (spans[:, 0, 1], spans[:, 1, 0]) if spacer is None else spans[:, spacer].T
        cuts.append((start + shares * (end - start)).astype(int))
    heads, tails = first.cut(0, cuts[0]), second.cut(cuts[1], second.lengths)
    return list(map(str.__add__, heads.strings(), tails.strings()))


def pieces(
    sequences: Sequences, starts: np.ndarray, ends: np.ndarray, rng: np.random.Generator
) -> list[str]:
    """A stretch of 60 to 300 bases between each start and end, where there is room for one."""
    lengths = np.minimum(rng.integers(60, 300, len(starts)), ends - starts)
    first = starts + (rng.random(len(starts)) * (ends - starts - lengths)).astype(int)
    return [piece for piece in sequences.cut(first, first + lengths).strings() if len(piece) >= 60]
