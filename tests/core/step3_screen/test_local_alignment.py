import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_its2vec.core.step2_search.ranking import HITS_PER_READ
from q2_its2vec.core.step3_screen.local_alignment import (
    GAP_EXTEND,
    GAP_OPEN,
    GREATEST_SCORE,
    MATCH,
    MISMATCH,
    local_scores,
)


def scores(read, targets):
    windows = np.column_stack([targets.offsets[:-1], targets.offsets[1:]])
    return local_scores(read.codes, read.offsets[None], targets.codes, windows[None])[0].tolist()


def gotoh(read, target):
    best, above, down = 0, [0] * (len(target) + 1), [0] * (len(target) + 1)
    for letter in read:
        row, across = [0], 0
        for column, other in enumerate(target, 1):
            down[column] = max(down[column] - GAP_EXTEND, above[column] - GAP_OPEN)
            across = max(across - GAP_EXTEND, row[-1] - GAP_OPEN)
            gain = MATCH if letter == other and letter in "ACGT" else -MISMATCH
            row.append(max(0, above[column - 1] + gain, down[column], across))
        best, above = max(best, *row), row
    return best


@settings(max_examples=20)
@given(
    st.integers(0, 70),
    st.lists(st.integers(0, 70), min_size=HITS_PER_READ, max_size=HITS_PER_READ),
    st.integers(0, 999),
    st.sampled_from([0, 0.1]),
)
def test_each_lane_agrees_with_gotoh_s_algorithm(relatives, length, lengths, seed, ambiguous):
    read, targets = relatives(length, lengths, seed, ambiguous)
    expected = [gotoh(*read.strings(), target) for target in targets.strings()]
    assert scores(read, targets) == expected


def test_a_long_match_does_not_overflow(relatives):
    read, _ = relatives(20_000, [0], 0)
    assert scores(read, read.take([0] * HITS_PER_READ)) == [GREATEST_SCORE] * HITS_PER_READ
