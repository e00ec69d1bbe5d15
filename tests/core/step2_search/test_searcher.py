import edlib
import numpy as np
import pytest

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search import searcher as searching
from q2_its2vec.core.step2_search.hits import FAR
from q2_its2vec.core.step2_search.searcher import Searcher, nearest_others


@pytest.fixture(scope="module")
def reference(simulated):
    return Reference.build(*simulated)


def search(reference, reads):
    return Searcher(reference).search(locate(reads, 0, reference))


def spacer(sequences, which):
    return sequences.cut(*find_spacers(sequences).spans[:, which].T)


def test_both_spacers_add_up_and_an_edit_in_5_8s_that_all_share_is_none(reference):
    (read,) = reference.sequences.take([0]).strings()
    (_, end), (start, _) = find_spacers(reference.sequences).spans[0]
    letters = list(read)
    for place in (60, end + 80, start + 40, start + 90):
        letters[place] = "C" if letters[place] == "A" else "A"
    hits = search(reference, Sequences.from_strings(["".join(letters)]))
    (lane,) = np.flatnonzero(hits.rows[0] == 0)
    bases = len(read) - (start - end)
    assert (hits.edits[0, lane], hits.overlaps[0, lane], hits.spacers[0, lane]) == (3, bases, 3)
    assert hits.distances[0, lane] == pytest.approx(3 / bases, abs=1e-3)


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("strand", [1, -1])
def test_a_bare_spacer_finds_its_strand_its_place_and_its_source(reference, which, strand):
    forward = spacer(reference.sequences, which)
    hits = search(reference, forward.flipped(strand < 0))
    assert not hits.has_motif.any()
    assert set(hits.strands) == {strand}
    assert np.array_equal(hits.codes, forward.codes)
    assert set(hits.nearest(hits.spacers)) == {1 << which}
    assert not hits.nearest(hits.edits).any()


def test_the_nearest_found_is_as_near_as_any_by_edlib(reference):
    targets = spacer(reference.sequences, 1)
    reads = mutate(targets.take(range(0, 150, 3)), 0.08, np.random.default_rng(0))
    hits = search(reference, reads)
    for read, row in zip(reads.strings(), hits.nearest(hits.rows), strict=True):
        edits = [edlib.align(read, target)["editDistance"] for target in targets.strings()]
        assert edits[row] <= min(edits) + 1


def test_a_read_that_chance_could_match_is_distant(reference):
    sources = reference.sequences.take([0, 0])
    hits = search(reference, mutate(spacer(sources, 0), [0.02, 0.3], np.random.default_rng(0)))
    assert hits.distant.tolist() == [False, True]


def test_a_stray_kingdom_counts_only_nearby(simulated, relatives):
    sequences, lineages = simulated
    plant, _ = relatives(250, [0], 0)
    stray = Reference.build(
        Sequences.concatenate([sequences, plant]), [*lineages, "k__Plantae;p__A"]
    )
    reads = mutate(plant.take([0, 0]), [0.03, 0.2], np.random.default_rng(0))
    hits = search(stray, reads)
    assert (hits.distances[hits.rows == len(sequences)] < FAR).tolist() == [True, False]


def test_a_reference_s_neighbours_are_others_best_first_in_any_batch(reference, monkeypatch):
    rows, identities = nearest_others(reference)
    assert not np.any(rows == np.arange(len(rows))[:, None])
    assert np.all(np.diff(identities, axis=1) <= 0)
    assert np.mean(reference.nodes[rows[:, 0]] == reference.nodes) > 0.95
    monkeypatch.setattr(searching, "BATCH", 7)
    np.testing.assert_equal(nearest_others(reference, n_jobs=2), (rows, identities))


def test_an_edit_in_5_8s_tells_two_references_apart(reference):
    (first,) = reference.sequences.take([0]).strings()
    place = find_spacers(reference.sequences).spans[0, 0, 1] + 80
    pair = Sequences.from_strings([first, first[:place] + first[place + 1 :]])
    hits = search(Reference.build(pair, ["k__F;s__A", "k__F;s__B"]), pair)
    assert hits.nearest(hits.rows).tolist() == [0, 1]
    assert np.sort(hits.edits[:, :2]).tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda read: read[:80] + "N" * 10 + read[90:],
        lambda read: read[:80] + "N" * 10 + read[80:],
        lambda read: read[:-10] + "N" * 20,
    ],
    ids=["masked", "joined", "trailing"],
)
def test_a_run_of_n_in_a_read_is_no_difference(reference, spoil):
    reads = Sequences.from_strings(map(spoil, spacer(reference.sequences, 1).strings()))
    hits = search(reference, reads)
    own = hits.rows == np.arange(len(reads))[:, None]
    assert hits.edits[own].tolist() == [0] * len(reads)
    assert np.all(reads.lengths - hits.overlaps[own] <= 20)
    assert np.all(reads.lengths - hits.overlaps[own] >= 10)


@pytest.mark.parametrize("unit", ["AC", "AT", "TTA"])
def test_a_microsatellite_alone_finds_no_reference_that_holds_it(simulated, unit):
    sequences, lineages = simulated
    holders = (string[:50] + unit * 40 + string[50:] for string in sequences.strings()[:9])
    reference = Reference.build(Sequences.from_strings(holders), lineages[:9])
    assert search(reference, Sequences.from_strings([unit * 100])).rows.max() == -1


def random_bases(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


@pytest.mark.parametrize("place", [150, -150])
def test_an_insertion_wider_than_the_band_costs_only_its_own_bases(reference, place):
    (read,) = reference.sequences.take([0]).strings()
    longer = read[:place] + random_bases(70, 0) + read[place:]
    hits = search(reference, Sequences.from_strings([longer]))
    assert hits.edits[0, hits.rows[0] == 0] <= 70


@pytest.mark.parametrize("length", [400, 1500, 3000])
def test_unknown_flanks_of_any_length_are_cut_off(reference, length):
    reads = reference.sequences.take(range(0, 150, 10))
    flanked = [
        random_bases(length, seed) + read + random_bases(length, 100 + seed)
        for seed, read in enumerate(reads.strings())
    ]
    plain, hits = search(reference, reads), search(reference, Sequences.from_strings(flanked))
    assert np.array_equal(hits.nearest(hits.rows), plain.nearest(plain.rows))
    assert not hits.nearest(hits.edits).any()
    assert np.all(np.diff(hits.spans) - np.diff(plain.spans) < 50)


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("lost", [0, 4, 30])
def test_a_trimmed_read_has_the_same_nearest_hit_with_and_without_the_band(
    reference, monkeypatch, which, lost
):
    reads = mutate(spacer(reference.sequences, which), 0.02, np.random.default_rng(0))
    reads = reads.cut(lost, reads.lengths - lost)
    anchored, anchor = [], searching.anchor_trimmed_reads
    monkeypatch.setattr(
        searching,
        "anchor_trimmed_reads",
        lambda *given: (anchor(*given), anchored.append(given[2])),
    )
    banded = search(reference, reads)
    monkeypatch.setattr(searching, "anchor_trimmed_reads", lambda *_: None)
    full = search(reference, reads)
    assert anchored[0][:, which].mean() == pytest.approx(1.0 * (lost < 30), abs=0.2)
    assert not anchored[0][:, 1 - which].any()
    assert np.array_equal(banded.spans, full.spans)
    assert np.array_equal(banded.nearest(banded.edits), full.nearest(full.edits))


@pytest.mark.parametrize("shift", [-40, -10, 0])
def test_a_run_of_n_at_the_end_of_a_reference_s_5_8s_costs_no_edit(simulated, shift):
    (read, *others), lineages = simulated[0].strings(), simulated[1]
    start = find_spacers(simulated[0]).spans[0, 1, 0] + shift
    masked = read[:start] + "N" * 40 + read[start + 40 :]
    reference = Reference.build(Sequences.from_strings([masked, *others]), lineages)
    hits = search(reference, Sequences.from_strings([read]))
    assert hits.edits[hits.rows == reference.sequences.ids.index("0")].tolist() == [0]


def test_a_very_long_read_without_rrna_keeps_its_start():
    genes = [random_bases(900, seed) for seed in range(5)]
    reference = Reference.build(Sequences.from_strings(genes), [f"K;S{n}" for n in range(5)])
    hits = search(reference, Sequences.from_strings([genes[0] + random_bases(2100, 9)]))
    assert (hits.nearest(hits.overlaps)[0], hits.nearest(hits.edits)[0]) == (900, 0)
