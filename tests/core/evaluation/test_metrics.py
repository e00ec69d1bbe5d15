from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.comparison import Comparison
from q2_its2vec.core.evaluation.metrics import (
    OUTCOMES,
    calibration_error,
    confused_pairs,
    confusions,
    reliability,
    right_and_wrong,
    score_labels,
    score_ranks,
)


def score(expected, observed, reference=None):
    comparison = Comparison.build(expected, {"": observed}, reference)
    table = score_ranks(comparison.truth, comparison.observed[""], comparison.ranks)
    return table.set_index("Rank")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.sampled_from("ABCD"), st.sampled_from(["", *"ABCE"])), min_size=1))
def test_measures_are_those_of_scikit_learn_on_the_names(reads):
    true, given_names = zip(*reads, strict=True)
    row = score([f"f__F;g__{n}" for n in true], [f"f__F;g__{n}" for n in given_names]).loc["genus"]
    weighted = {"average": "weighted", "zero_division": 0}
    assert row["Accuracy"] == pytest.approx(metrics.accuracy_score(true, given_names))
    assert row["Precision"] == pytest.approx(metrics.precision_score(true, given_names, **weighted))
    assert row["Recall"] == pytest.approx(metrics.recall_score(true, given_names, **weighted))
    assert row["F1"] == pytest.approx(metrics.f1_score(true, given_names, **weighted))
    assert row["MCC"] == pytest.approx(metrics.matthews_corrcoef(true, given_names), abs=1e-9)
    assert row[list(OUTCOMES)].sum() == len(reads)


_ANSWERS = st.lists(
    st.tuples(
        st.sampled_from("ABN"),
        st.sampled_from(["", *"ABC"]),
        st.sampled_from([0, 0.3, 0.7, 0.999, 1, 1 + 1e-9, -1, np.nan]),
    ),
    min_size=1,
)


@given(_ANSWERS)
def test_right_and_wrong_names_are_those_counted_one_by_one(reads):
    true, names, confidences = zip(*reads, strict=True)
    expected, observed, reference = ([f"f__F;g__{n}" for n in ns] for ns in (true, names, "ABC"))
    both = Comparison.build(expected, {"x": observed}, reference)
    curve = right_and_wrong(both.truth, both.observed["x"], np.array(confidences), 1)
    for cut, right, wrong in curve.itertuples(index=False):
        kept = [own == name for own, name, level in reads if name and (level >= cut or cut == 0)]
        assert (right, wrong) == (kept.count(True), kept.count(False))

    kept = [own == name for own, name, _ in reads if name]
    share = score(expected, observed, reference).loc["genus", "Given names right"]
    assert share == pytest.approx(np.mean(kept) if kept else np.nan, nan_ok=True)

    pairs = confused_pairs(both.truth, both.observed | {"perfect": both.truth.taxa}, 1)
    counts = pairs.rename(index=both.index.names.__getitem__)["x"]
    assert counts.to_dict() == Counter(read[:2] for read in reads if read[1] not in ("", read[0]))
    assert counts.is_monotonic_decreasing


def test_mcc_needs_no_matrix_of_all_species():
    species = np.arange(200_000)
    assert score_labels(species, species)["MCC"] == pytest.approx(1)


def test_a_right_name_below_a_wrong_one_counts_for_accuracy_but_not_for_the_hierarchy():
    genus = score(["f__A;g__X", "f__B;g__Y"], ["f__B;g__X", "f__B;g__Y"]).loc["genus"]
    assert (genus["Accuracy"], genus["Hierarchical accuracy"]) == (1, 0.5)


def test_homonyms_stay_apart():
    twins = ["f__A;g__X", "f__B;g__X"]
    assert score(twins, twins[::-1]).loc["genus", "Accuracy"] == 0
    assert score(twins, twins).loc["genus", "Accuracy"] == 1
    assert score(twins[:1], twins[1:], reference=twins).loc["genus", "Accuracy"] == 0
    assert score(["g__Amanita;s__alba"], ["g__Russula;s__alba"]).loc["species", "Accuracy"] == 0


def test_a_genus_that_the_reference_files_elsewhere_is_still_that_genus():
    moved = ["f__New;g__X;s__X_a"]
    table = score(["f__Old;g__X;s__X_a"], moved, reference=moved)
    assert list(table["Right"]) == [0, 1, 1]
    assert list(table["Hierarchical accuracy"]) == [0, 0, 0]


def test_placeholders_are_no_names():
    expected = ["f__Incertae_sedis;g__X;s__X_sp", "f__A;g__Y;s__Y_a", "f__A;g__Y;s__Y_b"]
    observed = ["f__Incertae_sedis;g__X;s__X_sp", "f__A;g__Y;s__unidentified", "Unassigned"]
    table = score(expected, observed)
    assert list(table["Reads"]) == [2, 3, 2]
    assert list(table["Right"]) == [1, 2, 0]
    assert table.loc["genus", "Hierarchical accuracy"] == pytest.approx(2 / 3)
    assert table.loc["species", "Under-classification"] == 1


def test_spelling_of_a_lineage_does_not_matter():
    expected = ["k__Fungi;p__Ascomycota;c__Big_class"]
    for spelled in ["Fungi;Ascomycota;Big class", "k__Fungi; p__Ascomycota; c__Big_class;"]:
        assert list(score(expected, [spelled])["Accuracy"]) == [1, 1, 1]


def test_the_reference_says_which_reads_should_go_unnamed():
    reference = ["g__X;s__X_a", "g__X;s__X_b"]
    expected = ["g__X;s__X_a"] * 4 + ["g__X;s__X_new"] * 3 + ["g__X;s__X_sp"]
    observed = ["g__X;s__X_a", "g__X;s__X_a", "g__X;s__X_b", "g__X"]
    observed += ["g__X;s__X_a", "g__X", "g__X", "g__X;s__X_a"]
    species = score(expected, observed, reference).loc["species"]
    assert list(species[list(OUTCOMES)]) == [2, 2, 1, 1, 1]
    assert species["Over-classification"] == pytest.approx(1 / 3)
    assert species["Under-classification"] == species["Misclassification"] == 1 / 4
    assert species["Accuracy"] == pytest.approx(2 / 7)


def test_without_a_reference_a_name_below_the_expected_lineage_is_too_deep():
    expected = ["f__A;g__X;s__X_a", "f__A;g__X", "f__A;g__X", "f__Incertae_sedis;g__Y"]
    table = score(expected, ["f__A;g__X;s__X_a", "f__A;g__X;s__X_a", "f__A;g__X", "f__A;g__Y"])
    assert list(table["Over-classified"]) == [0, 0, 1]
    assert table.loc["species", "Over-classification"] == pytest.approx(1 / 3)


def test_one_classifier_does_not_change_the_score_of_another():
    expected, flat = ["f__A;g__X"], ["f__B;g__X"]
    both = Comparison.build(expected, {"flat": flat, "other": ["f__C;g__X"]})
    table = score_ranks(both.truth, both.observed["flat"], both.ranks).set_index("Rank")
    assert table.equals(score(expected, flat))


def test_nothing_expected_is_an_error():
    with pytest.raises(InputError, match="name no taxon"):
        score(["Unassigned", "k__unidentified"], ["k__Fungi"] * 2)


def test_reliability_is_the_calibration_curve_of_the_deepest_names():
    rng = np.random.default_rng(0)
    stated = rng.random(500).round(4) + 0.00005
    right = rng.random(500) < stated**2
    observed = [f"g__X;s__X_{'a' if hit else 'b'}" for hit in right]
    # No name, no confidence, and no truth at that rank: none of the last three counts.
    observed += ["Unassigned", "g__X;s__X_a", "g__X;s__X_a"]
    expected = ["g__X;s__X_a"] * 502 + ["g__X;s__X_sp"]
    comparison = Comparison.build(expected, {"": observed}, ["g__X;s__X_a"])
    bins = reliability(comparison.truth, comparison.observed[""], np.r_[stated, 0.9, -1, 0.9])
    share, mean = calibration_curve(right, stated, n_bins=10)
    assert bins["Reads"].sum() == 500
    np.testing.assert_allclose(bins[["Right", "Confidence"]].T, [share, mean])
    gaps = np.bincount((stated * 10).astype(int), stated - right)
    assert calibration_error(bins) == pytest.approx(np.abs(gaps).sum() / 500)


@pytest.mark.parametrize("reference", [None, ["g__X;s__X_a;sh__SH0000001.10FU"]])
def test_reliability_judges_the_species_when_the_truth_has_no_hypotheses(reference):
    expected = ["g__X;s__X_a"] * 3 + ["g__X;s__X_b"]
    observed = ["g__X;s__X_a;sh__SH0000001.10FU"] * 4
    comparison = Comparison.build(expected, {"": observed}, reference)
    bins = reliability(comparison.truth, comparison.observed[""], np.full(4, 0.95))
    assert bins[["Reads", "Right"]].to_numpy().tolist() == [[4, 0.75]]


def test_confusions_count_pairs_at_each_rank():
    comparison = Comparison.build(["f__A;g__X"] * 3, {"": ["f__A;g__Y", "f__A;g__Y", "f__A"]})
    names = [*comparison.index.names, None]
    pairs = confusions(comparison.truth, comparison.observed[""]).to_numpy()
    counted = {(names[expected], names[observed]): reads for expected, observed, reads in pairs}
    assert counted == {("A", "A"): 3, ("X", "Y"): 2, ("X", None): 1}
