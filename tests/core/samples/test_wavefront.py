import edlib
import pytest

from q2_its2vec.core.samples.wavefront import (
    DELETION,
    INSERTION,
    MOST_EDITS,
    align,
    workspace,
)
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate


@pytest.fixture
def aligned(encoded):
    def run(read, consensus, diagonal=0, most_edits=MOST_EDITS):
        reads, (fronts, path) = encoded([read, consensus]), workspace()
        edits = align(reads.row(0), reads.row(1), diagonal, 0, most_edits, fronts, path)
        return edits, path[: edits + 2].tolist()

    return run


@pytest.mark.parametrize("rate", [0, 0.01, 0.05, 0.12])
def test_edits_are_edlibs_and_turn_the_consensus_into_the_read(aligned, random_bases, rng, rate):
    for _ in range(25):
        middle, end = random_bases(rng.integers(50, 600)), random_bases(20)
        consensus = middle + end
        read = mutate(Sequences.from_strings([middle]), rate, rng).strings()[0] + end
        edits, path = aligned(read, consensus)
        assert edits == edlib.align(read, consensus)["editDistance"]
        edited = list(consensus)
        for place, start, kind in path[edits:0:-1]:
            edited[place : place + (kind != INSERTION)] = read[start] * (kind != DELETION)
        assert "".join(edited) == read


def test_overhangs_and_n_cost_nothing(aligned, random_bases):
    left, shared, right = (random_bases(n) for n in (30, 100, 40))
    masked = shared[:50] + "NNN" + shared[53:]
    assert aligned(left + masked, shared + right, 30) == (0, [[0, 30, 0], [100, 130, 0]])
    assert aligned(masked + right, left + shared, -30) == (0, [[30, 0, 0], [130, 100, 0]])


def test_unrelated_sequences_and_too_many_edits_do_not_align(aligned, random_bases):
    one, other = random_bases(300), random_bases(300)
    assert aligned(one, other)[0] == -1
    assert [aligned(one[:99] + one[104:], one, most_edits=n)[0] for n in (4, 5)] == [-1, 5]
