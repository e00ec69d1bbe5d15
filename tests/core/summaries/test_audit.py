import numpy as np
import pytest

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search.searcher import nearest_others
from q2_its2vec.core.summaries.audit import doubtful_labels, twin_species
from q2_its2vec.core.summaries.makeup import rank_table, taxon_table


def twins_of(strings, lineages):
    reference = Reference.build(Sequences.from_strings(strings), lineages)
    return twin_species(reference, find_spacers(reference.sequences, 1))


def doubts_about(sequences, lineages):
    reference = Reference.build(sequences, lineages)
    return doubtful_labels(reference, *nearest_others(reference))


@pytest.fixture(scope="module")
def unrelated():
    """Two ITS sequences that differ in both spacers, and the first with the second's ITS2."""
    one, other = (simulate_reference(2, 1, seed)[0].strings()[0] for seed in (1, 2))
    site = "GCATCGATGAAGAACGCAGC"
    return one, other, one.partition(site)[0] + site + other.partition(site)[2]


def test_taxa_are_counted_without_placeholders(unrelated):
    lineages = ["k__F;g__A;s__A_x", "k__F;g__A;s__A_x", "k__F;g__A;s__A_y", "k__F;g__A;s__A_sp"]
    lineages += ["k__F;g__unidentified;s__B_z"]
    taxa = taxon_table(Reference.build(Sequences.from_strings([unrelated[0]] * 5), lineages))
    assert taxa[["Name", "Sequences", "Species"]].to_numpy().tolist() == [
        ["F", 5, 3],
        ["A", 4, 2],
        ["A_x", 2, 1],
        ["A_y", 1, 1],
        ["B_z", 1, 1],
    ]
    species = rank_table(taxa, 5).set_index("Rank").loc["species"]
    assert species.tolist() == [3, 2, 1, 4, 80]


def test_species_are_twins_only_in_the_spacer_that_they_share(unrelated):
    regions, groups = twins_of(unrelated, ["f__F;g__A;s__x", "f__F;g__B;s__y", "f__F;g__A;s__z"])
    assert groups[["Region", "Names", "Common taxon"]].to_numpy().tolist() == [
        ["ITS1", "x; z", "A"],
        ["ITS2", "z; y", "F"],
    ]
    assert regions["Share every sequence"].tolist() == [0, 2, 2]


def test_a_species_with_a_sequence_of_its_own_shares_only_some(unrelated):
    one, other, _ = unrelated
    regions, _ = twins_of([one, one, other], ["g__A;s__x", "g__A;s__y", "g__A;s__y"])
    assert regions.iloc[0].tolist() == ["Full ITS", 2, 1, 1]


def test_strains_hypotheses_and_placeholders_are_no_twins(unrelated):
    lineages = ["g__A;s__x;sh__1", "g__A;s__x;sh__2", "g__A;s__A_sp;sh__3", "g__A;s__unidentified"]
    assert twins_of([unrelated[0]] * 4, lineages).groups.empty


def test_trimmed_references_are_compared_whole():
    _, groups = twins_of(["ACCA" * 30, "ACCA" * 30], ["g__A;s__x", "g__B;s__y"])
    assert groups[["Region", "Common taxon"]].to_numpy().tolist() == [["No rRNA landmark", "none"]]


def test_a_clean_reference_has_no_doubtful_label(simulated):
    assert doubts_about(*simulated).empty


def test_planted_wrong_labels_are_found_once_at_their_highest_rank():
    sequences, truth = simulate_reference(n_species=12, strains=6)
    names = np.array([lineage.split(";") for lineage in truth])
    lineages = list(truth)
    lineages[0] = truth[np.flatnonzero(names[:, 1] != names[0, 1])[0]]
    lineages[-1] = truth[-1] + "_other"
    copies = Sequences.from_strings(sequences.strings()[-1:] * 2, ["copy1", "copy2"])
    found = doubts_about(Sequences.concatenate([sequences, copies]), lineages + truth[-1:] * 2)
    assert found[["Feature ID", "Rank", "Neighbours' label"]].to_numpy().tolist() == [
        [sequences.ids[0], "phylum", names[0, 1][3:]],
        [sequences.ids[-1], "species", names[-1, -1][3:]],
    ]


def test_a_placeholder_neither_disagrees_nor_counts_against_a_name(unrelated):
    sequences = Sequences.from_strings([unrelated[0]] * 4)
    assert doubts_about(sequences, ["g__A;s__x", *["g__A;s__unidentified"] * 3]).empty
