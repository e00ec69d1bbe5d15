from itertools import pairwise

import edlib
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step2_search.edit_distance import bit_planes, overlap_distances
from q2_its2vec.core.step2_search.index import HITS_PER_READ

MEANINGS = dict(
    zip(
        "ACGTRYKMSWBDHVN",
        [*"ACGT", "AG", "CT", "GT", "AC", "CG", "AT", "CGT", "AGT", "ACT", "ACG", "ACGT"],
        strict=True,
    )
)
# The kernel holds 64 bases in a word.
LENGTHS = st.sampled_from([0, 1, 63, 64, 65, 127, 128, 129]) | st.integers(0, 200)


def distances(read, targets):
    count, padding = len(targets), Sequences.from_strings([""] * (HITS_PER_READ - len(targets)))
    targets = Sequences.concatenate([targets, padding])
    edits, overlaps, tails = np.empty((3, HITS_PER_READ), np.int32)
    planes, ends = bit_planes(targets.codes), targets.offsets[1:].copy()
    overlap_distances(read.codes.copy(), planes, ends, targets.lengths, edits, overlaps, tails)
    return list(zip(edits.tolist(), overlaps.tolist(), strict=True))[:count]


def twin(read, target):
    """The whole table, with a free first row and column; the best cell of the last of either."""
    differs = {
        letter: np.array([not set(bases) & set(MEANINGS[b]) for b in target], int)
        for letter, bases in MEANINGS.items()
    }
    places = np.arange(len(target) + 1)
    row, ends = np.zeros_like(places), [(0, 0)]
    for done, letter in enumerate(read, 1):
        row = np.r_[0, np.minimum(row[:-1] + differs[letter], row[1:] + 1)]
        row = np.minimum.accumulate(row - places) + places
        ends.append((row[-1], min(done, len(target))))
    ends += [(edits, min(done, len(read))) for done, edits in enumerate(row)]
    return max(ends, key=lambda end: (end[1] - 2 * end[0], end[1]))


@settings(max_examples=25)
@given(
    LENGTHS,
    st.lists(LENGTHS, min_size=HITS_PER_READ, max_size=HITS_PER_READ),
    st.integers(0, 999),
    st.sampled_from([0, 0.02, 0.3]),
)
def test_each_lane_agrees_with_the_whole_table(relatives, length, lengths, seed, ambiguous):
    read, targets = relatives(length, lengths, seed, ambiguous)
    letters, bounds = "".join(targets.strings()), targets.offsets
    expected = [twin(read.strings()[0], letters[start:end]) for start, end in pairwise(bounds)]
    assert distances(read, targets) == expected


@given(st.integers(100, 700), st.integers(0, 999))
def test_between_like_ends_the_edits_are_edlib_s(relatives, length, seed):
    read, targets = relatives(length, [length] * 8, seed)
    (head,), (tail,) = (relatives(150, [0], seed + other)[0].strings() for other in (1000, 2000))
    read, *targets = (head + middle + tail for middle in read.strings() + targets.strings())
    found = distances(Sequences.from_strings([read]), Sequences.from_strings(targets))
    for target, (edits, overlap) in zip(targets, found, strict=True):
        expected = edlib.align(read, target)["editDistance"]
        if expected < 75:
            assert (edits, overlap) == (expected, len(read))


def test_overhangs_are_free_and_n_matches_anything(relatives):
    (read,) = relatives(200, [0], 0)[0].strings()
    targets = [read, read[50:], read[:70], "GG" + read + "TT", read[120:] + "C" * 90, ""]
    targets += [read[:99] + "N" + read[100:], read[:90] + "N" * 10 + read[100:]]
    found = distances(Sequences.from_strings([read]), Sequences.from_strings(targets))
    assert found == [(0, 200), (0, 150), (0, 70), (0, 200), (0, 80), (0, 0), (0, 200), (0, 200)]
