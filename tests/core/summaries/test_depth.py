import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.summaries.depth import Depths, group_new_species

ROWS = {
    "001": ("k__F;g__A;s__A_x", "96.0", "fully named"),
    "NA": ("k__F; g__A", "91.5", "no close reference"),
    "tie": ("k__F;g__A;s__unidentified", "100.0", "tie"),
    "short": ("k__F", "90.0", "too short"),
    "plant": ("Unassigned", "0.0", "not ITS"),
}


@pytest.fixture
def classification():
    return pd.DataFrame.from_dict(ROWS, "index", columns=["Taxon", "Identity", "Stop reason"])


def test_depth_counts_names_and_not_placeholders(classification):
    depths = Depths.of(classification)
    assert depths.reached()["Features"].to_dict() == {"kingdom": 80, "genus": 60, "species": 20}
    assert depths.by_taxon(1, "Features").to_dict("index") == {"A": {"genus": 2, "species": 1}}


def test_a_hypothesis_without_a_species_name_is_neither_a_species_nor_new():
    depths = Depths.of(pd.DataFrame({"Taxon": ["g__A;s__A_sp;sh__SH1"], "Identity": "96"}, ["a"]))
    assert depths.reached()["Features"].tolist() == [100, 0]
    assert not depths.likely_new(97).any()


def test_every_figure_counts_the_same_features_as_named_to_species(classification):
    classification.loc["unnamed"] = "k__F;g__A;s__A_sp;sh__SH1", "99", "unnamed hypothesis"
    classification.loc["named"] = "k__F;g__Incertae_sedis;s__B_x;sh__SH2", "99", "fully named"
    depths = Depths.of(classification)
    ending = {"Unassigned": 1, "kingdom": 1, "genus": 3, "species": 2}
    assert depths.by_level()["Features"].to_dict() == ending
    assert depths.by_reason("Features").sum().to_dict() == ending
    assert depths.by_taxon(0, "Features").loc["F", "species"] == 2
    assert depths.reached()["Features"].tolist() == pytest.approx([600 / 7, 500 / 7, 200 / 7])
    assert depths.has_hypothesis.sum() == 2


@pytest.mark.parametrize("reason", ["chimera", "poor coverage"])
def test_a_damaged_read_is_no_new_species(reason, classification):
    assert not Depths.of(classification.assign(**{"Stop reason": reason})).likely_new(97).any()


def test_abundance_is_matched_by_id(classification):
    counts = sparse.csr_matrix([[10, 0], [0, 60], [20, 10]])
    depths = Depths.of(classification).with_table(counts, ["plant", "001", "NA"], ["a", "b"])
    assert depths.reached()["Abundance"].tolist() == [90, 90, 60]
    assert depths.features["Abundance"].tolist() == [60, 30, 0, 0, 10]
    assert depths.samples.to_numpy().tolist() == [[10, 0, 20, 0], [0, 0, 10, 60]]


def test_a_table_that_does_not_fit_is_refused(classification):
    depths = Depths.of(classification)
    with pytest.raises(InputError, match="not in the classification: 'stranger'"):
        depths.with_table(sparse.csr_matrix([[1], [1]]), ["001", "stranger"], ["a"])
    with pytest.raises(InputError, match="no reads"):
        depths.with_table(sparse.csr_matrix(np.zeros((1, 1))), ["001"], ["a"])


@pytest.mark.parametrize(("identity", "expected"), [(97, ["NA"]), (91.5, []), (100, ["NA"])])
def test_likely_new_leaves_out_named_tied_short_and_unassigned(classification, identity, expected):
    depths = Depths.of(classification)
    assert depths.features["Feature ID"][depths.likely_new(identity)].tolist() == expected


def test_the_share_of_new_species_is_estimated_from_the_named_features():
    # Evidence four times as likely for a read's own kind, in a sample that is 90% new.
    novelties = [0.8] * 740 + [0.2] * 260 + [0.0] * 500
    table = pd.DataFrame({"Taxon": ["k__F"] * 1000 + ["Unassigned"] * 500, "Novelty": novelties})
    assert Depths.of(table).novelty() is None
    table[["Near copy", "Assumed novelty", "Assumed near copy"]] = "0", "0.5", "0"
    assert Depths.of(table).novelty() == pytest.approx((0.9, 0.5), abs=0.03)
    table.loc[0, "Assumed novelty"] = "0.1"
    assert Depths.of(table).novelty() is None


def test_variants_of_one_new_species_count_once():
    features = pd.DataFrame(
        {"Taxon": "k__F", "Nearest reference": list("abaaa"), "Identity": [91, 91, 80, 90, 92.5]},
        index=[7, 3, 5, 1, 0],
    )
    assert group_new_species(features, 97).tolist() == [1, 2, 3, 1, 1]


def test_without_identities_nothing_is_called_new(classification):
    assert Depths.of(classification[["Taxon"]]).likely_new(97) is None
    assert Depths.of(classification.assign(Identity="0.0")).likely_new(97) is None


def test_evidence_shows_ranks_that_no_read_reached():
    ranks = {f"Confidence ({rank})": "0.5" for rank in ("kingdom", "genus", "species")}
    depths = Depths.of(pd.DataFrame({"Taxon": ["k__F"], **ranks}, ["a"]))
    assert depths.reached()["Features"].to_dict() == {"kingdom": 100, "genus": 0, "species": 0}
