from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.locate import Located
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search import index as indexing
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.index import (
    build_index,
    look_up,
    sampled_kmers,
)
from q2_its2vec.core.step2_search.ranking import HITS_OF_A_CLASS, HITS_PER_READ, SCRAMBLE


def sample(codes, spans, k):
    seen, kmers = np.full(4096, -1, np.int32), np.empty(len(codes) + 1, np.int32)
    count = sampled_kmers(codes.copy(), np.array(spans, np.int32), k, seen, kmers)
    assert np.all(seen == -1)
    return kmers[:count]


def twin_sample(string, spans, k):
    words = (string[at : at + k] for start, end in spans for at in range(start, end - k + 1))
    digits = (word.translate(str.maketrans("ACGT", "0123")) for word in words)
    kmers = (int(word, 4) for word in digits if word.isdigit())
    kept = [kmer for kmer in kmers if kmer * SCRAMBLE % 2**32 >= 2**31]
    return set(kept) if len(kept) <= indexing._MOST_REPEATS * len(set(kept)) else set()


def rank(index, read, left_out=(0, 0)):
    """Looks a read up twice, to see that the first time leaves nothing behind."""
    reads, unused = Sequences.from_strings([read] * 2), np.zeros(2, np.int32)
    spans = np.tile(np.int32([[0, len(read)], [0, 0]]), (2, 1, 1))
    hits = Hits.blank(Located(reads, unused, spans, unused, unused), np.array([left_out] * 2))
    look_up(index, hits)
    first, second = zip(hits.rows, hits.kmer_shares, hits.kmer_abundance, strict=True)
    np.testing.assert_equal(first, second)
    return first


@pytest.fixture(scope="module")
def indexed(simulated):
    """Classes of six, which is more than a list of candidates takes of one."""
    sequences, _ = simulated
    spans = find_spacers(sequences).spans
    index = build_index(sequences, spans, np.arange(len(sequences), dtype=np.int32) // 6)
    pairs = zip(sequences.strings(), spans, strict=True)
    return sequences, spans, index, [twin_sample(string, span, index.k) for string, span in pairs]


@given(st.text("ACGT" * 5 + "NR", min_size=20, max_size=80), st.integers(10, 12), st.data())
def test_the_sample_is_of_unambiguous_k_mers_within_the_spans(string, k, data):
    string *= 2
    bounds = sorted(data.draw(st.tuples(*[st.integers(0, len(string))] * 4)))
    spans = [bounds[:2], bounds[2:]]
    kmers = sample(Sequences.from_strings([string]).codes, spans, k)
    assert set(kmers) == twin_sample(string, spans, k)


def test_each_k_mer_lists_its_holders_in_order(indexed):
    _, _, index, held = indexed
    kmers = np.repeat(np.arange(len(index.starts) - 1), np.diff(index.starts))
    postings = list(zip(kmers.tolist(), index.postings.tolist(), strict=True))
    assert postings == sorted(postings)
    assert set(postings) == {(kmer, row) for row, each in enumerate(held) for kmer in each}


@given(st.integers(0, 149), st.integers(0, 150), st.integers(0, 40))
def test_candidates_are_the_best_few_of_each_class_outside_the_hidden(indexed, row, low, hidden):
    sequences, _, index, held = indexed
    high = min(low + hidden, len(held))
    read = sequences.strings()[row][20:140]
    kmers = twin_sample(read, [[0, len(read)]], index.k)
    totals = Counter()
    for kmer in kmers:
        holders = [
            each for each in range(len(held)) if kmer in held[each] and not low <= each < high
        ]
        weight = level(len(held)) + 4 - max(level(len(holders)), 4)
        totals.update(dict.fromkeys(holders, weight))
    taken, expected = Counter(), []
    for other, total in totals.most_common():
        taken[index.classes[other]] += 1
        if taken[index.classes[other]] <= HITS_OF_A_CLASS:
            expected.append(total)

    rows, shares, _ = rank(index, read, (low, high))
    found = rows[rows >= 0].tolist()
    assert len(set(found)) == len(found)
    assert [totals[other] for other in found] == expected[:HITS_PER_READ]
    scale = expected[0] / shares[0] if expected else 1
    assert np.allclose(shares[: len(found)] * scale, expected[:HITS_PER_READ])


def level(count):
    """Four steps, evenly spaced, to each doubling of one more than the count."""
    doublings = (count + 1).bit_length() - 1
    return 4 * doublings + (4 * (count + 1) >> doublings) - 4


@pytest.mark.parametrize("hidden", [(0, 3), (30, 60), (149, 150), (0, 150)])
def test_hidden_rows_leave_no_trace(indexed, hidden):
    sequences, spans, index, _ = indexed
    emptied = spans.copy()
    emptied[slice(*hidden)] = 0
    without = build_index(sequences, emptied, index.classes)
    read = sequences.strings()[hidden[0]]
    np.testing.assert_equal(rank(index, read, hidden), rank(without, read))


def test_k_mers_that_thousands_share_still_find_candidates_but_yield_to_rare_ones(relatives):
    (common,), (rare,) = (relatives(120, [0], seed)[0].strings() for seed in (0, 1))
    sequences = Sequences.from_strings([common] * 7000 + [rare[:40]])
    index = build_index(sequences, find_spacers(sequences).spans, np.arange(7001, dtype=np.int32))

    def best(read):
        return rank(index, read)[0]

    assert best(common).min() >= 0
    assert np.ptp(best(common)) > 3500
    assert best(common + rare)[0] == 7000


def test_a_large_class_of_better_rows_leaves_room_for_the_others(relatives):
    (read,) = relatives(200, [0], 0)[0].strings()
    sequences = Sequences.from_strings([read[:50]] * 80 + [read[:30]] * 40)
    classes = np.r_[[0] * 80, 1:41].astype(np.int32)
    index = build_index(sequences, find_spacers(sequences).spans, classes)
    rows = rank(index, read[:50])[0]
    assert (rows < 80).tolist() == [True] * 4 + [False] * 28


def test_the_longest_read_overflows_no_total(relatives):
    sequences = Sequences.concatenate(relatives(4000, [0], seed)[0] for seed in range(300))
    spans = np.tile(np.int32([[0, 2000], [2000, 4000]]), (300, 1, 1))
    index = build_index(sequences, spans, np.arange(300, dtype=np.int32))
    rows, shares, _ = rank(index, sequences.strings()[0])
    assert rows[0] == 0 and shares[0] > 0.99
