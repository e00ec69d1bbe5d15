import numpy as np
import pytest

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.training.expected_accuracy import count_outcomes
from q2_its2vec.core.training.queries import (
    NEW,
    REGIONS,
    Origin,
    share_with_strains,
    simulate_queries,
)

GENUS, SPECIES = 5, 6


@pytest.fixture(scope="module")
def queries(reference):
    return simulate_queries(reference, 0.5, 1500, np.random.default_rng(0))


def of_kind(reference, queries, novelty):
    """Each such query's source row, hidden rows and truth."""
    rows = {name: row for row, name in enumerate(reference.sequences.ids)}
    chosen = np.flatnonzero(queries.origins == novelty)
    assert len(chosen) > 5
    return [
        (rows[queries.reads.ids[n]], range(*queries.left_out[n]), queries.truth[n]) for n in chosen
    ]


@pytest.mark.parametrize(
    ("novelty", "rank"), [(Origin.NEW_SPECIES, SPECIES), (Origin.NEW_GENUS, GENUS)]
)
def test_a_new_taxon_has_all_its_members_hidden_and_no_others(reference, queries, novelty, rank):
    lineages = reference.taxonomy.ancestors[reference.nodes]
    for row, hidden, truth in of_kind(reference, queries, novelty):
        assert list(hidden) == np.flatnonzero(lineages[:, rank] == lineages[row, rank]).tolist()
        assert np.array_equal(truth, lineages[row])


def test_a_known_species_hides_only_the_source_and_keeps_another_strain(reference, queries):
    for row, hidden, truth in of_kind(reference, queries, Origin.KNOWN_SPECIES):
        assert list(hidden) == [row]
        assert np.sum(reference.nodes == truth[SPECIES]) > 1


def test_simulated_reads_hide_nothing_and_only_relatives_are_new(reference, queries):
    for row, hidden, truth in of_kind(reference, queries, Origin.SIMULATED_STRAIN):
        assert (len(hidden), truth[SPECIES]) == (0, reference.nodes[row])
    relatives = of_kind(reference, queries, Origin.SIMULATED_RELATIVE)
    is_new = np.array([truth == NEW for _, _, truth in relatives])
    assert not any(hidden for _, hidden, _ in relatives)
    assert np.array_equal(is_new, np.sort(is_new, axis=1))
    assert not is_new[:, 0].any()
    assert is_new[:, SPECIES].mean() > is_new[:, GENUS].mean() > 0


def test_real_queries_are_stretches_of_their_source_in_the_stated_region(reference, queries):
    sources = dict(zip(reference.sequences.ids, reference.sequences.strings(), strict=True))
    real = np.flatnonzero(np.diff(queries.left_out)[:, 0])
    reads, regions = queries.reads.take(real), [REGIONS[each] for each in queries.regions[real]]
    spacers = (np.diff(find_spacers(reads).spans)[:, :, 0] > 0).tolist()
    expected = {"whole": [True, True], "ITS1": [True, False], "ITS2": [False, True]}
    assert set(regions) == set(REGIONS)
    for name, read, region, has in zip(reads.ids, reads.strings(), regions, spacers, strict=True):
        assert read in sources[name]
        assert (read == sources[name]) == (region == "whole")
        assert region == "partial" or has == expected[region]


def test_evened_kinds_weigh_as_much_as_plain_ones(reference, queries):
    evened = simulate_queries(reference, 0.5, len(queries.kinds), np.random.default_rng(1), True)
    plain = np.bincount(queries.origins)
    assert np.bincount(evened.origins).min() > 2 * plain.min()
    np.testing.assert_allclose(np.bincount(evened.origins, evened.weights), plain, atol=3)


def test_every_species_is_new_about_equally_often(queries):
    species = queries.truth[queries.origins == Origin.NEW_SPECIES, SPECIES]
    assert np.ptp(np.unique(species, return_counts=True)[1]) <= 1


def test_no_hidden_reference_is_found(searcher, queries):
    for batch in queries.batches(400):
        rows = searcher.search(locate(batch.reads, 0, searcher.reference), batch.left_out).rows
        assert not np.any((batch.left_out[:, :1] <= rows) & (rows < batch.left_out[:, 1:]))


def test_the_report_counts_only_confident_names(reference, queries):
    answers = Paths.blank(*queries.truth.shape)
    answers.nodes[:], answers.confidences[:] = reference.nodes[0], [1] * SPECIES + [0.1]
    rows = count_outcomes(reference.taxonomy, queries, answers)
    shown = queries.truth[queries.origins != Origin.SIMULATED_RELATIVE]
    right = np.sum(shown[:, GENUS] == reference.taxonomy.parents[reference.nodes[0]])

    def totals(rank):
        chosen = [row for row in rows if row["rank"] == rank]
        return [sum(row[key] for row in chosen) for key in ("queries", "right", "wrong")]

    assert totals("genus") == [len(shown), right, len(shown) - right]
    assert totals("species") == [len(shown), 0, 0]


@pytest.mark.parametrize(("copies", "divergence", "share"), [(3, 0, 1), (3, 0.05, 0), (1, 0, 0)])
def test_only_near_members_of_a_species_count_as_strains(simulated, copies, divergence, share):
    sequences, lineages = simulated
    rows = np.repeat(np.arange(0, len(lineages), 3), copies)
    members = mutate(sequences.take(rows), divergence, np.random.default_rng(0))
    reference = Reference.build(members, [lineages[row] for row in rows])
    assert share_with_strains(Searcher(reference)) == share
