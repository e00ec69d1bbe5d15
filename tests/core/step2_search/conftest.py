import numpy as np
import pytest

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate


@pytest.fixture(scope="session")
def relatives():
    """Makes a random read, and sequences that share a stretch with it, more or less changed."""

    def make(length, lengths, seed, ambiguous=0.0):
        rng = np.random.default_rng(seed)
        source = Sequences.from_strings(
            ["".join(rng.choice(list("ACGT"), 2 * max(length, *lengths) + 60))]
        )
        copies = source.take([0] * (1 + len(lengths)))
        copies = mutate(copies, rng.choice([0, 0.05, 0.3], len(copies)), rng)
        starts = rng.integers(20, size=len(copies))
        copies = copies.cut(starts, starts + np.array([length, *lengths]))
        codes, changed = copies.codes.copy(), rng.random(len(copies.codes)) < ambiguous
        codes[changed] = rng.integers(4, 15, changed.sum())
        copies = Sequences(copies.ids, codes, copies.offsets)
        return copies.take([0]), copies.take(range(1, len(copies)))

    return make
