"""Faults that users of other classifiers reported, each shown not to happen by any method.

Those of reading UNITE's files and headers are tested with the importer.
"""

import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.simulation import simulate_reads, simulate_reference

END_OF_18S = "AAGTCGTAACAAGGTTTCCGTAGGTGAACCTGCGGAAGGATCATTG"
PLANT_5_8S = (
    "AAACGACTCTCGGCAACGGATATCTCGGCTCTCGCATCGATGAAGAACGTAGCGAAATGCGATACTTGGTGTGAATTGCAGAATCCCGTGAA"
    "CCATCGAGTCTTTGAACGCAAGTTGCGCCCGAAGCCATTAGGCCGAGGGCACGTCTGCCTGGGCGTCAC"
)


def names(classifier, reads, confidence=0.7):
    return classifier.classify(reads, confidence)["Taxon"].tolist()


def with_rank(lineage, rank, name):
    parts = lineage.split(";")
    parts[rank] = name
    return ";".join(parts)


def test_a_model_does_not_grow_with_classes_times_sequences(quick_fit):
    def size(n_species):
        parts = quick_fit(*simulate_reference(n_species, strains=1)).parts().values()
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    # A row of every class in each leaf, as scikit-learn's trees keep, would grow sixteenfold.
    assert size(240) < 5 * size(60)


def test_a_saved_classifier_holds_no_pickle(fitted, tmp_path):
    fitted.save(tmp_path)
    for path in tmp_path.iterdir():
        if path.suffix == ".json":
            assert isinstance(json.loads(path.read_text()), dict)
        else:
            assert np.load(path, allow_pickle=False).dtype.kind in "biuf"


def test_a_file_of_mixed_strands_is_named_read_by_read(fitted, small_reference):
    reads, _ = simulate_reads(*small_reference, n_reads=220)
    later = np.arange(220) >= 110
    table = fitted.classify(reads.flipped(later))
    assert table["Taxon"].tolist() == names(fitted, reads)
    assert table["Strand"].tolist() == ["forward"] * 110 + ["reverse"] * 110


def test_references_on_the_reverse_strand(quick_fit, fitted, small_reference, mixed_reads):
    sequences, lineages = small_reference
    mixed = quick_fit(sequences.flipped(np.arange(60) % 3 > 0), lineages)
    assert_frame_equal(mixed.classify(mixed_reads), fitted.classify(mixed_reads))


def test_lineages_of_uneven_depth_shift_no_rank(quick_fit, small_reference):
    sequences, lineages = small_reference
    ragged = [";".join(text.split(";")[: 7 - row // 3 % 3]) for row, text in enumerate(lineages)]
    table = quick_fit(sequences, ragged).classify(sequences, None)
    assert np.mean(list(map(str.startswith, table["Taxon"], ragged))) >= 0.9
    for taxon in table["Taxon"]:
        assert "kpcofgs".startswith("".join(name[0] for name in taxon.split(";")))


@pytest.mark.parametrize("region", ["full", "ITS1", "ITS2"])
def test_rrna_flanks_change_no_name(fitted, small_reference, region):
    reads, _ = simulate_reads(*small_reference, n_reads=60, region=region, divergence=0)
    table = fitted.classify(reads)
    assert table["Taxon"].str.contains(";s__").mean() >= 0.9
    if region == "full":
        sequences = small_reference[0].strings()
        trimmed = [next(its for its in sequences if its in read) for read in reads.strings()]
        assert table["Taxon"].tolist() == names(fitted, Sequences.from_strings(trimmed))


@pytest.mark.parametrize("confidence", [0.7, 0, None])
def test_reads_that_share_only_rrna_with_fungi_are_unassigned(fitted, confidence):
    rng, reads = np.random.default_rng(0), []
    for _ in range(10):
        its1, its2 = ("".join(rng.choice(list("ACGT"), 200)) for _ in range(2))
        reads += [
            its1 + PLANT_5_8S + its2,
            END_OF_18S + its1 + PLANT_5_8S[:52],
            PLANT_5_8S[30:] + its2,
        ]
    assert set(names(fitted, Sequences.from_strings(reads), confidence)) == {"Unassigned"}


def test_incertae_sedis_is_no_taxon(quick_fit, small_reference):
    sequences, lineages = small_reference
    unplaced = "k__Fungi;" + ";".join(f"{rank}__Fungi_Incertae_sedis" for rank in "pcofgs")
    labels = [unplaced] * 3 + lineages[3:-3] + [unplaced] * 3
    classifier = quick_fit(sequences, labels)
    for confidence in (0.7, None):
        assert not any("Incertae" in name for name in names(classifier, sequences, confidence))


def test_two_runs_give_the_same_bytes(quick_fit, fitted, small_reference, tmp_path):
    sequences, lineages = small_reference
    order = np.random.default_rng(0).permutation(60)
    fitted.save(tmp_path / "one")
    quick_fit(sequences.take(order), [lineages[i] for i in order], n_jobs=2).save(tmp_path / "two")
    for path in (tmp_path / "one").iterdir():
        assert path.read_bytes() == (tmp_path / "two" / path.name).read_bytes(), path.name


@pytest.mark.parametrize("twin", ["s__Aaa_first", "s__Zzz_last"])
def test_a_tie_gives_the_common_ancestor(quick_fit, small_reference, twin):
    sequences, lineages = small_reference
    doubled = Sequences.from_strings(sequences.strings()[:3] + sequences.strings())
    classifier = quick_fit(doubled, [with_rank(lineages[0], 6, twin)] * 3 + lineages)
    table = classifier.classify(sequences.take(range(3)))
    assert set(table["Taxon"]) == {lineages[0].rpartition(";")[0]}


@pytest.mark.parametrize("confidence", [0.3, None])
def test_a_chimera_gets_a_path_of_the_reference(fitted, small_reference, confidence):
    sequences, lineages = small_reference
    its = sequences.strings()
    chimeras = Sequences.from_strings(
        a[:270] + b[270:] for a, b in zip(its, its[::-1], strict=True)
    )
    paths = {";".join(text.split(";")[:depth]) for text in lineages for depth in range(1, 8)}
    given = set(names(fitted, chimeras, confidence)) - {"Unassigned"}
    assert given and given <= paths


def test_genera_of_one_name_in_two_families_stay_apart(quick_fit, small_reference):
    sequences, lineages = small_reference
    labels = list(lineages)
    for row in (0, 1, 2, -3, -2, -1):
        labels[row] = with_rank(with_rank(labels[row], 5, "g__Same"), 6, "s__Same_name")
    assert labels[0] != labels[-1]
    assert names(quick_fit(sequences, labels), sequences.take([0, 59])) == [labels[0], labels[-1]]


def test_a_species_hypothesis_is_an_eighth_rank(quick_fit, small_reference):
    sequences, lineages = small_reference
    labels = [f"{text};sh__SH{row // 3:07}.10FU" for row, text in enumerate(lineages)]
    table = quick_fit(sequences, labels).classify(sequences)
    assert np.mean(table["Taxon"] == labels) >= 0.9
    assert "Confidence (species hypothesis)" in table


def test_duplicate_ids_are_named_before_any_work(quick_fit, fitted, small_reference, tmp_path):
    sequences, lineages = small_reference
    with pytest.raises(InputError, match="duplicate IDs: 'ref1'"):
        quick_fit(sequences.take([0, 1, 0]), lineages[:3])
    (tmp_path / "reads.fasta").write_text(">a\nACGT\n>b\nACGT\n>a other\nACGT\n")
    with pytest.raises(InputError, match="duplicate IDs: 'a'"):
        fitted.classify_file(tmp_path / "reads.fasta", tmp_path / "names.tsv")
    assert not (tmp_path / "names.tsv").exists()


@pytest.mark.parametrize("absent", [None, float("nan"), "", " "])
def test_references_without_a_lineage_are_named(quick_fit, small_reference, absent):
    sequences, lineages = small_reference
    with pytest.raises(InputError, match="no lineage: 'ref60'"):
        quick_fit(sequences, [*lineages[:-1], absent])


def test_one_sequence_a_species_with_ambiguous_bases(quick_fit, small_reference):
    sequences, lineages = small_reference
    blurred = [its[:50] + "NRY" + its[53:] for its in sequences.strings()[::3]]
    classifier = quick_fit(Sequences.from_strings(blurred), lineages[::3])
    assert np.mean(np.array(names(classifier, sequences, None)) == lineages) >= 0.9


def test_a_single_species(quick_fit):
    sequences, lineages = simulate_reference(n_species=1, strains=30)
    assert set(names(quick_fit(sequences, lineages), sequences)) == {lineages[0]}
