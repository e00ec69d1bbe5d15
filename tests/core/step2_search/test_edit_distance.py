from itertools import pairwise

import edlib
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step2_search.edit_distance import Comparison, overlap_distances
from q2_its2vec.core.step2_search.patterns import Patterns
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ

MEANINGS = dict(
    zip(
        "ACGTRYKMSWBDHVN",
        [*"ACGT", "AG", "CT", "GT", "AC", "CG", "AT", "CGT", "AGT", "ACT", "ACG", "ACGT"],
        strict=True,
    )
)
# The kernel holds 32 bases in a word.
LENGTHS = st.sampled_from([0, 1, 31, 32, 33, 63, 64, 65]) | st.integers(0, 200)


def distances(read, targets, banded=False, backwards=False):
    count, lanes = len(targets), Comparison.blank()
    windows = np.column_stack([targets.offsets[:-1], targets.offsets[1:]])
    words, places = Patterns.of(targets.codes, windows, backwards)
    lanes.ends[:], lanes.lengths[:] = np.resize(places, (HITS_PER_READ, 2)).T
    overlap_distances(read.codes[:: -1 if backwards else 1], words, banded, lanes)
    return list(zip(lanes.edits.tolist(), lanes.overlaps.tolist(), strict=True))[:count]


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


@given(LENGTHS, st.lists(LENGTHS, min_size=1, max_size=8), st.integers(0, 999))
def test_a_pattern_can_run_backwards(relatives, length, lengths, seed):
    read, targets = relatives(length, lengths, seed)
    expected = [twin(read.strings()[0][::-1], target[::-1]) for target in targets.strings()]
    assert distances(read, targets, backwards=True) == expected


@given(st.integers(20, 500), st.lists(LENGTHS, min_size=1, max_size=8), st.integers(0, 999))
def test_the_band_finds_no_better_overlap_than_the_whole_table(relatives, length, lengths, seed):
    read, targets = relatives(length, [3 * each for each in lengths], seed)
    (edits, overlaps), (fewest, longest) = (
        np.array(distances(read, targets, banded)).T for banded in (True, False)
    )
    assert np.all(overlaps - 2 * edits <= longest - 2 * fewest)
    assert np.all((edits >= 0) & (overlaps <= np.minimum(targets.lengths, length)))


@given(st.integers(60, 1900), st.integers(0, 999))
def test_the_band_loses_nothing_where_relatives_end_together(relatives, length, seed):
    rng = np.random.default_rng(seed)
    copies = mutate(relatives(length, [0], seed)[0].take([0] * 9), 0.05, rng)
    copies = copies.cut(rng.integers(length - 50, size=9), copies.lengths)
    read, targets = copies.take([0]), copies.take(range(1, 9))
    assert distances(read, targets, banded=True) == distances(read, targets)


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
