import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step4_methods.protocol import Paths
from q2_its2vec.core.step4_methods.verified.paths import best_paths, share_probabilities
from q2_its2vec.core.step4_methods.verified.proposals import Proposals

LINEAGES = [
    "k__K;p__P;c__A;o__A1",
    "k__K;p__P;c__A;o__A2",
    "k__K;p__P;c__B;o__B1",
    "k__K;p__unidentified;c__unidentified;o__Lost",
]
REFERENCE = Reference.build(Sequences.from_strings(["ACGT"] * len(LINEAGES)), LINEAGES)
MEMBERS, TAXONOMY = REFERENCE.membership, REFERENCE.taxonomy
NODES = {TAXONOMY.name(node): node for node in range(1, len(TAXONOMY))}
SURE = {"K": 1, "P": 1, "A": 1}


def decide(probabilities, priors=(), leading=(), identical=(), genus=-1):
    """One read's deepest name, its confidences and whether it tied."""
    names = sorted(probabilities, key=lambda name: MEMBERS.ranks[NODES[name]])
    nodes = [NODES[name] for name in names]
    ranks, places = MEMBERS.ranks[nodes].astype(np.int64), {n: p for p, n in enumerate(nodes)}
    proposals = Proposals(
        starts=np.array([0, len(names)]),
        groups=np.append(np.unique(ranks, return_index=True)[1], len(names)),
        reads=np.zeros(len(names), np.int64),
        nodes=np.array(nodes, np.int64),
        ranks=ranks,
        parents=np.array([places.get(MEMBERS.parents[node], -1) for node in nodes], np.int64),
        leading=np.array([name in (*leading, *identical) for name in names], bool),
        identical=np.array([name in identical for name in names], bool),
        **dict.fromkeys(["order", "own", "rivals"]),
    )
    values = np.array([probabilities[name] for name in names], np.float32)
    weights = np.array([dict(priors).get(name, 1.0) for name in names], float)
    tied, result = (
        share_probabilities(proposals, values, weights),
        Paths.blank(1, 4),
    )
    best_paths(proposals, values, tied, genus, result)
    return TAXONOMY.name(result.nodes[0]), result.confidences[0].tolist(), result.tied[0]


def test_rivals_share_one_whole_but_doubt_is_not_scaled_away():
    assert decide(SURE | {"A1": 0.9, "A2": 0.6})[:2] == ("A1", pytest.approx([1, 1, 1, 0.6]))
    assert decide(SURE | {"A1": 0.1, "A2": 0.2})[:2] == ("A2", pytest.approx([1, 1, 1, 0.2]))


def test_the_best_path_need_not_take_the_likelier_branch():
    probabilities = {"K": 1, "P": 1, "A": 0.5, "B": 0.45, "A1": 0.1, "B1": 0.4}
    assert decide(probabilities)[:2] == ("B1", pytest.approx([1, 1, 0.45, 0.4]))


def test_a_likelier_genus_outweighs_a_likelier_rank_above_it():
    probabilities = {"K": 1, "P": 1, "A": 0.6, "B": 0.35, "A1": 0.15, "B1": 0.3}
    assert decide(probabilities)[0] == "A1"
    assert decide(probabilities, genus=3)[:2] == ("B1", pytest.approx([1, 1, 0.35, 0.3]))


def test_a_sure_taxon_below_placeholders_beats_a_longer_doubtful_path():
    others = {"K": 1, "P": 0.6, "A": 0.6, "A1": 0.01}
    assert decide(others | {"Lost": 0.98})[:2] == ("Lost", pytest.approx([1, 0.98, 0.98, 0.98]))
    assert decide(others | {"Lost": 0.5})[0] == "A1"


def test_identical_references_tie_however_sure_the_network_is():
    _, confidences, tied = decide(SURE | {"A1": 0.95, "A2": 0.05}, identical=["A1", "A2"])
    assert (confidences[2], tied) == (1, True)
    assert confidences[3] < 0.5
    _, confidences, tied = decide(SURE | {"A1": 0.95, "A2": 0.05}, identical=["A1"])
    assert (confidences[3], tied) == (pytest.approx(0.95), False)


def test_weights_follow_bayes_rule_and_leave_the_probability_of_a_new_taxon():
    name, confidences, _ = decide(SURE | {"A1": 0.5, "A2": 0.3}, priors={"A2": 5})
    assert (name, confidences[3]) == ("A2", pytest.approx(0.8 * 1.5 / (0.5 + 1.5)))


def test_weights_settle_a_tie_but_not_a_clear_match():
    tie = decide(SURE | {"A1": 0.5, "A2": 0.5}, priors={"A2": 9}, identical=["A1", "A2"])
    assert (tie[0], tie[1][3]) == ("A2", pytest.approx(0.9, abs=0.02))
    assert decide(SURE | {"A1": 0.998, "A2": 0.002}, priors={"A1": 1e-9})[0] == "A1"


def test_a_read_with_no_proposal_stays_at_the_root():
    assert decide({}) == ("Unassigned", [0] * 4, False)


@given(
    st.fixed_dictionaries(dict.fromkeys(NODES, st.floats(0, 1, width=32))),
    st.fixed_dictionaries(dict.fromkeys(NODES, st.floats(1e-6, 1e3))),
)
def test_any_path_ends_at_a_leaf_with_confidences_that_never_rise(probabilities, priors):
    name, confidences, _ = decide(probabilities, priors)
    assert NODES[name] in REFERENCE.nodes
    assert [1, *confidences, 0] == sorted([1, *confidences, 0], reverse=True)


def test_an_exact_match_below_placeholders_wins_with_less_certainty():
    probabilities = {"K": 1, "P": 0.95, "A": 0.9, "A1": 0.01, "Lost": 0.7}
    assert decide(probabilities)[0] == "A1"
    assert decide(probabilities, identical=["Lost"])[0] == "Lost"
