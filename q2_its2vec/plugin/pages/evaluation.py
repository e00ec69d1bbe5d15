"""The page of evaluate-classification."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from q2_its2vec.core.evaluation.comparison import Comparison
from q2_its2vec.core.evaluation.metrics import MEASURES, score_ranks
from q2_its2vec.plugin.pages import scores
from q2_its2vec.plugin.pages.confusion import add_confusions
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.right_and_wrong import add_right_and_wrong

NOVEL_TAXA = "A read should go unnamed at the ranks where the reference lacks its taxon."
_ENDED_LINEAGES = (
    "No reference taxonomy was given, so a read should go unnamed only below the end of its "
    "expected lineage."
)


def evaluation_page(
    comparison: Comparison,
    answers: Mapping[str, pd.DataFrame],
    has_reference: bool,
    notes: Sequence[str] = (),
) -> Page:
    """Score each classifier of a comparison; `answers` are their tables, in its order of reads."""
    truth, ranks = comparison.truth, comparison.ranks
    by_classifier = {
        name: score_ranks(truth, observed, ranks) for name, observed in comparison.observed.items()
    }
    table = pd.concat(by_classifier, names=["Classifier"]).reset_index(level=0)
    page = Page("Classification accuracy", "The names that reads were given, against the truth.")
    facts = {"Reads": f"{len(truth.taxa):,}"}
    for name, rank in list(ranks.items())[-2:]:
        facts[f"Expected taxa at {name}"] = f"{np.sum(np.unique(truth.taxa[:, rank]) >= 0):,}"
        if has_reference:
            facts[f"Reads of a new {name}"] = f"{truth.novel[:, rank].sum():,}"
    page.facts(facts)
    for note in notes:
        page.note(note)

    add_right_and_wrong(page, comparison, answers)
    page.section("Accuracy by rank", scores.DEFINITIONS)
    long = table.melt(["Classifier", "Rank"], list(MEASURES), var_name="Measure", value_name="Mean")
    scores.add_measures(page, long, "The chosen measure, from the highest rank down.")
    measures = scores.deepest_first(table[["Rank", "Classifier", "Reads", *MEASURES]], ranks)
    shown, decimals = scores.in_percent(measures, MEASURES)
    page.table("metrics", shown, "All measures (%)", decimals)
    scores.add_outcomes(page, table, NOVEL_TAXA if has_reference else _ENDED_LINEAGES)
    scores.add_reliability(page, comparison, answers)
    add_confusions(page, comparison)
    return page
