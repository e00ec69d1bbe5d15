"""One default fit on real data, held a little below what benchmarks/accuracy measures."""

import pytest

from benchmarks.accuracy import robustness
from benchmarks.accuracy.evaluator import Evaluator

REGIONS = ("full", "its1", "its2")


@pytest.fixture(scope="module")
def evaluator(shared, tmp_path_factory):
    return Evaluator(
        shared / "data", ["unite", "unite-strains"], tmp_path_factory.mktemp("peers"), 2
    )


@pytest.mark.parametrize("region", REGIONS)
def test_more_accurate_than_either_peer_and_calibrated(evaluator, region):
    ours = evaluator.ours("unite")[region]["all"]
    peers = [evaluator.peer("unite", peer)[region]["all"] for peer in ("SINTAX", "Naive Bayes")]
    assert ours["F1"] > max(peer["F1"] for peer in peers) + 1.5
    assert ours["wrong"] < min(peer["wrong"] for peer in peers)
    assert ours["ECE"] < 0.05


@pytest.mark.parametrize("region", REGIONS)
def test_fresh_strains_get_their_species(evaluator, region):
    assert evaluator.ours("unite-strains")[region]["species"]["TPR"] > 70


@pytest.mark.parametrize(
    "section", [robustness.references, robustness.outgroups, robustness.variants]
)
def test_the_targets_on_references_outgroups_strands_and_flanks_are_met(evaluator, section):
    rows = [target.row() for target in section(evaluator)]
    assert {row[-1] for row in rows} == {"yes"}, rows
