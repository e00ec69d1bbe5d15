import numpy as np
import pytest

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.motifs import find_spacers
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.training.expected_accuracy import count_outcomes
from q2_its2vec.core.training.queries import (
    NEW,
    REGIONS,
    Novelty,
    share_with_strains,
    simulate_queries,
)

GENUS, SPECIES = 5, 6


@pytest.fixture(scope="module")
def trials(reference):
    return simulate_queries(reference, 0.5, 1500, np.random.default_rng(0))


def of_kind(reference, trials, novelty):
    """Each such trial's source row, hidden rows and truth."""
    rows = {name: row for row, name in enumerate(reference.sequences.ids)}
    chosen = np.flatnonzero(trials.novelty == novelty)
    assert len(chosen) > 5
    return [
        (rows[trials.reads.ids[n]], range(*trials.left_out[n]), trials.truth[n]) for n in chosen
    ]


@pytest.mark.parametrize(
    ("novelty", "rank"), [(Novelty.NEW_SPECIES, SPECIES), (Novelty.NEW_GENUS, GENUS)]
)
def test_a_new_taxon_has_all_its_members_hidden_and_no_others(reference, trials, novelty, rank):
    lineages = reference.taxonomy.ancestors[reference.nodes]
    for row, hidden, truth in of_kind(reference, trials, novelty):
        assert list(hidden) == np.flatnonzero(lineages[:, rank] == lineages[row, rank]).tolist()
        assert np.array_equal(truth, lineages[row])


def test_a_known_species_hides_only_the_source_and_keeps_another_strain(reference, trials):
    for row, hidden, truth in of_kind(reference, trials, Novelty.KNOWN_SPECIES):
        assert list(hidden) == [row]
        assert np.sum(reference.nodes == truth[SPECIES]) > 1


def test_simulated_reads_hide_nothing_and_only_relatives_are_new(reference, trials):
    for row, hidden, truth in of_kind(reference, trials, Novelty.SIMULATED_STRAIN):
        assert (len(hidden), truth[SPECIES]) == (0, reference.nodes[row])
    relatives = of_kind(reference, trials, Novelty.SIMULATED_RELATIVE)
    is_new = np.array([truth == NEW for _, _, truth in relatives])
    assert not any(hidden for _, hidden, _ in relatives)
    assert np.array_equal(is_new, np.sort(is_new, axis=1))
    assert not is_new[:, 0].any()
    assert is_new[:, SPECIES].mean() > is_new[:, GENUS].mean() > 0


def test_real_trials_are_stretches_of_their_source_in_the_stated_region(reference, trials):
    sources = dict(zip(reference.sequences.ids, reference.sequences.strings(), strict=True))
    real = np.flatnonzero(np.diff(trials.left_out)[:, 0])
    reads, regions = trials.reads.take(real), [REGIONS[each] for each in trials.regions[real]]
    spacers = (np.diff(find_spacers(reads).spans)[:, :, 0] > 0).tolist()
    expected = {"whole": [True, True], "ITS1": [True, False], "ITS2": [False, True]}
    assert set(regions) == set(REGIONS)
    for name, read, region, has in zip(reads.ids, reads.strings(), regions, spacers, strict=True):
        assert read in sources[name]
        assert (read == sources[name]) == (region == "whole")
        assert region == "partial" or has == expected[region]


def test_no_hidden_reference_is_found(examiner, trials):
    for batch in trials.batches(400):
        rows = examiner.examine(batch.reads, 0, batch.left_out).hits.rows
        assert not np.any((batch.left_out[:, :1] <= rows) & (rows < batch.left_out[:, 1:]))


def test_the_report_counts_only_confident_names(reference, trials):
    answers = Assessment.unassigned(*trials.truth.shape)
    answers.nodes[:], answers.confidences[:] = reference.nodes[0], [1] * SPECIES + [0.1]
    rows = count_outcomes(reference.taxonomy, trials, answers)
    shown = trials.truth[trials.novelty != Novelty.SIMULATED_RELATIVE]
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
    assert share_with_strains(reference, Searcher(reference)) == share
