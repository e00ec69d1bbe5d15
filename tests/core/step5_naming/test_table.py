import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.table import Namer, tsv_lines
from q2_its2vec.core.taxonomy.tree import Taxonomy

WHOLE = "k__A;p__B;c__C"
GAP = "k__A;p__Incertae_sedis;c__D"
SHALLOW = "k__A;p__E;c__unidentified"
TAXONOMY, NODES = Taxonomy.build([WHOLE, GAP, SHALLOW, "k__A;p__B"])
NAMER = Namer(Reference(Sequences.from_strings("ACGT", "xyzw"), NODES, TAXONOMY))
NODE_OF = {TAXONOMY.lineage(node): node for node in range(len(TAXONOMY))}


NEAR = {
    "tied": False,
    "too_short": False,
    "only_rrna": False,
    "chimeric": False,
    "coverages": 1.0,
    "candidates": np.zeros((3, 3), int),
    "candidate_confidences": np.zeros((3, 3)),
    "query_kinds": [],
    "strands": 1,
    "nearest": 0,
    "identities": 1.0,
}
TIE, FAR, NOT_ITS, SHORT = (
    {"tied": True},
    {"identities": 0.9},
    {"only_rrna": True},
    {"too_short": True},
)


def row(path, confidences, threshold, **evidence):
    values = {"nodes": NODE_OF[path], "confidences": np.zeros(3) + confidences, **NEAR, **evidence}
    assessment = Assessment(**{name: np.array([value]) for name, value in values.items()})
    return {name: cells[0] for name, cells in NAMER.columns(assessment, threshold, True).items()}


@pytest.mark.parametrize(
    "path, confidences, threshold, reason, expected",
    [
        (WHOLE, [1, 0.9, 0.8], 0.7, TIE, (WHOLE, "0.8", "fully named")),
        (WHOLE, [1, 0.9, 0.7], 0.7, TIE, (WHOLE, "0.7", "fully named")),
        (WHOLE, [1, 0.9, 0.5], 0.7, TIE, ("k__A;p__B", "0.9", "tie")),
        (WHOLE, [0.6, 0.5, 0.4], 0.7, {}, ("Unassigned", "0.0", "low confidence")),
        (WHOLE, [0.6, 0.5, 0], 0, {}, (WHOLE, "0.0", "fully named")),
        (WHOLE, [0.6, 0.5, 0.4], None, {}, (WHOLE, "-1", "fully named")),
        ("k__A;p__B", [1, 1, 0], 0, TIE, ("k__A;p__B", "1.0", "tie")),
        (WHOLE, [1, 0.9, 0], 0.7, {"coverages": 0.3}, ("k__A;p__B", "0.9", "poor coverage")),
        ("k__A", [1, 0, 0], 0.7, {"chimeric": True}, ("k__A", "1.0", "chimera")),
        (GAP, [1, 0.8, 0.8], 0.7, {}, (GAP, "0.8", "fully named")),
        (GAP, [1, 0.6, 0.6], 0.7, FAR, ("k__A", "1.0", "no close reference")),
        ("k__A;p__E", [1, 1, 0], 0.7, {}, ("k__A;p__E", "1.0", "no lower name in reference")),
        ("Unassigned", 0, 0, NOT_ITS, ("Unassigned", "0.0", "not ITS")),
        ("Unassigned", 0, None, SHORT, ("Unassigned", "-1", "too short")),
    ],
)
def test_where_a_lineage_is_cut_and_why(path, confidences, threshold, reason, expected):
    named = row(path, confidences, threshold, **reason)
    assert (named["Taxon"], named["Confidence"], named["Stop reason"]) == expected


def test_a_read_stops_where_its_nearest_reference_does():
    assert row(WHOLE, [1, 0.9, 0.1], 0.7, nearest=3)["Stop reason"] == "no lower name in reference"
    assert row(WHOLE, [1, 0.9, 0.1], 0.7, nearest=0)["Stop reason"] == "low confidence"
    assert row(WHOLE, [1, 0.9, 0.1], 0.7)["Stop reason"] == "low confidence"


def test_the_evidence_of_a_named_read():
    named = row(WHOLE, [1, 0.91234, 0.25], 0.7, nearest=1, identities=0.98765, strands=-1)
    assert list(named.items())[2:8] == [
        ("Confidence (kingdom)", "1.0"),
        ("Confidence (phylum)", "0.9123"),
        ("Confidence (class)", "0.25"),
        ("Nearest reference", "y"),
        ("Identity", "98.76"),
        ("Strand", "reverse"),
    ]


def test_a_placeholder_s_rank_has_no_confidence():
    named = row(GAP, [1, 0.8, 0.8], 0.7)
    assert (named["Confidence (phylum)"], named["Confidence (class)"]) == ("0.0", "0.8")


def test_the_candidates_are_the_children_of_the_name_given():
    ranks = [["k__A"], ["k__A;p__B", "k__A;p__E"], [GAP, WHOLE]]
    nodes = [[NODE_OF[name] for name in rank] + [0] * (3 - len(rank)) for rank in ranks]

    def listed(confidence, second):
        shares = [[1, 0, 0], [confidence, second, 0], [0.3, 0.2, 0]]
        named = row(
            WHOLE, [1, confidence, 0.2], 0.7, candidates=nodes, candidate_confidences=shares
        )
        assert named["Nearest name"] == "c__C"
        return named["Candidates"]

    assert listed(0.699, 0.3) == "p__B (0.69); p__E (0.30)"
    assert listed(0.6, 0.01) == "p__B (0.60)"
    assert listed(0.7, 0.3) == "c__C (0.20)"
    assert row(WHOLE, [1, 1, 1], 0.7, candidates=nodes)["Candidates"] == "none"


def test_pandas_finds_no_blank_cell_for_a_read_without_evidence():
    cells = row("Unassigned", 0, 0.7, nearest=-1, identities=0.0, strands=0)
    lines = tsv_lines([[name, cell] for name, cell in cells.items()])
    assert pd.read_csv(io.BytesIO(lines), sep="\t").notna().all(axis=None)


@given(st.lists(st.text("a1\"'#,;é\\\t\n", min_size=1), min_size=1))
def test_pandas_reads_back_any_id(ids):
    lines = tsv_lines([ids, ["x"] * len(ids)])
    table = pd.read_csv(io.BytesIO(lines), sep="\t", header=None, dtype=object)
    assert np.array_equal(table[0], ids)
