import json
import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.common.cases import read_case, read_table
from benchmarks.common.scorer import Scorer

FAMILY = "k__F;p__P;c__C;o__O;f__F_fam_Incertae_sedis"


def test_scores_are_those_worked_out_on_paper():
    reference = [f"{FAMILY};g__A;s__A_x", f"{FAMILY};g__A;s__A_y"]
    truth, given, confidences = zip(
        ("g__A;s__A_x", "g__A;s__A_x", 0.95),  # Right.
        ("g__A;s__A_y", "g__A", 0.75),  # A known species is missed.
        ("g__A;s__A_z", "g__A;s__A_x", 0.91),  # A new species is named.
        ("g__B;s__B_sp", "g__A;s__A_y", 0.71),  # A new genus is named; its species is not judged.
        strict=True,
    )
    truth = pd.DataFrame({"Taxon": [f"{FAMILY};{each}" for each in truth], "Region": "full"})
    answers = pd.DataFrame({"Taxon": [f"{FAMILY};{n}" for n in given], "Confidence": confidences})
    scores = Scorer(reference, truth).score(answers[::-1])["full"]
    assert scores["species"] == {"right": 1, "wrong": 1, "TPR": 50, "Acc": 33.3, "F1": 50}
    assert scores["genus"] == {"right": 3, "wrong": 1, "TPR": 100, "Acc": 75, "F1": 85.7}
    assert (scores["family"]["right"], scores["all"]["right"]) == (0, 16)
    assert scores["all"]["ECE"] == pytest.approx((0.86 + 0.25) / 3, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "peer"),
    [("unite", "sintax"), ("unite", "naive-bayes"), ("unite", "kraken2"), ("cbs-survey", "dada2")],
)
def test_scores_agree_with_an_independent_scorer(shared, name, peer):
    folder = shared / "data" / "cases" / name
    answers = folder / "peers" / f"{peer}.tsv.gz"
    command = [sys.executable, shared / "tools" / "score", folder, answers, "--json"]
    expected = json.loads(subprocess.check_output(command))
    for by_rank in expected.values():
        by_rank["all"].setdefault("ECE", None)
        for figures in by_rank.values():
            del figures["OCR"]
    case = read_case(shared / "data", name)
    assert Scorer(case.lineages, case.truth).score(read_table(answers)) == expected
