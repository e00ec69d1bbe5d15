"""The page of cross-validate."""

import pandas as pd

from q2_its2vec.core.evaluation.metrics import MEASURES
from q2_its2vec.core.evaluation.statistics import SIGNIFICANCE, letters, summarize, tukey
from q2_its2vec.core.evaluation.validation import Validation
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.plugin.pages import scores
from q2_its2vec.plugin.pages.confusion import add_confusions
from q2_its2vec.plugin.pages.design import add_counts, describe, fit_options
from q2_its2vec.plugin.pages.evaluation import NOVEL_TAXA
from q2_its2vec.plugin.pages.figures import COLOURS, Figure, label
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.right_and_wrong import add_right_and_wrong


def validation_page(validation: Validation) -> Page:
    """Means over the folds and tests between methods, then the pooled folds."""
    comparison, by_fold = validation.score()
    first, ranks = validation.first, comparison.ranks
    cut = f"Lineages are cut at confidence {first.confidence}." if first.confidence else ""
    page = Page("Cross-validation", f"{describe(first.design)} {cut or 'No lineage is cut short.'}")
    add_counts(page, first.counts)
    for name, (result, *_) in validation.results.items():
        if options := fit_options(result.settings):
            page.note(f"{name} was fitted with {' '.join(options)}.")
    as_published = any(result.settings.as_published for result, *_ in validation.results.values())
    if first.confidence and as_published:
        page.note(
            "As published, the confidence is a share of votes, which is often below "
            f"{first.confidence} for a right name. That lowers the accuracy here. To score the "
            "best guess, as the papers do, use --p-confidence disable."
        )
    last = list(ranks)[species_rank(list(ranks))]
    novel = comparison.truth.novel[:, ranks[last]].sum()
    if novel and first.design.leave_out == "sequences":
        page.note(
            f"{novel:,} tested references are alone in their {last}, so no classifier could give "
            "them that name. They lower the accuracy there, and show the over-classification."
        )

    page.section("Accuracy by rank", scores.DEFINITIONS)
    summary = summarize(by_fold, ["Classifier", "Rank"], MEASURES)
    scores.add_measures(page, summary, "Means over the folds, with 95% confidence intervals.")
    # Ranks at which every read is new score 0 by design, so they go last.
    is_known = comparison.truth.known.any(axis=0)
    depths = {name: rank if is_known[rank] else -1 for name, rank in ranks.items()}
    table = scores.deepest_first(summary[summary["Folds"] > 0], depths)
    shown, decimals = scores.in_percent(table, scores.SPREAD, scores.INTERVAL)
    page.table("metrics", shown, "Means over the folds (%)", decimals)
    shown, decimals = scores.in_percent(by_fold, MEASURES)
    page.table("folds", shown, "Each fold's measures (%) and outcomes", decimals, folded=True)
    if len(validation.results) > 1:
        _add_tests(page, by_fold, summary, list(reversed(ranks)))
    _add_sub_classifiers(page, validation.sub_classifiers())

    predictions = validation.predictions()
    scores.add_outcomes(page, by_fold, NOVEL_TAXA)
    add_right_and_wrong(page, comparison, predictions)
    scores.add_reliability(page, comparison, predictions)
    add_confusions(page, comparison)
    everything = pd.concat(predictions, names=["Classifier"]).reset_index(level=0)
    page.table("predictions", everything, "Every tested reference and its answer", folded=True)
    return page


def _add_tests(page: Page, by_fold: pd.DataFrame, summary: pd.DataFrame, ranks: list[str]) -> None:
    page.section(
        "Which method is better?",
        "Tukey's test on the folds' accuracies. Methods that share a letter do not differ at "
        f"p < {SIGNIFICANCE}. Folds share training data, so read intervals and p as approximate.",
    )
    order = list(dict.fromkeys(by_fold["Classifier"]))
    tests, views = {}, {}
    for rank in ranks:
        folds = by_fold[by_fold["Rank"] == rank].pivot(
            index="Fold", columns="Classifier", values="Accuracy"
        )[order]
        tests[rank] = tukey(folds)
        if (folds > 0).any(axis=None):
            means = summary[(summary["Rank"] == rank) & (summary["Measure"] == "Accuracy")]
            views[rank] = _fold_plot(folds, means, letters(folds.mean(), tests[rank]), rank)
    if views:
        caption = "Each fold's accuracy, and the mean with its 95% interval and Tukey's letters."
        page.views("methods", views, caption, chooser="Rank")
    table = pd.concat(tests, names=["Rank"]).reset_index(level=0)
    shown, decimals = scores.in_percent(table, ["Difference", *scores.INTERVAL], scores.INTERVAL)
    page.table("tukey", shown, "Differences in accuracy (points)", decimals | {"p": 4})


def _fold_plot(
    folds: pd.DataFrame, means: pd.DataFrame, marks: dict[str, str], rank: str
) -> Figure:
    traces, notes = [], []
    for place, (name, mean) in enumerate(means.set_index("Classifier").iterrows()):
        beside = [place - 0.14 - 0.08 * fold / len(folds) for fold in range(len(folds))]
        points = scores.series(place, name, beside, 100 * folds[name])
        points["marker"] |= {"size": 6, "opacity": 0.5}
        centre = scores.series(place, name, [place], [100 * mean["Mean"]])
        centre["error_y"] = scores.error_bars(pd.DataFrame([mean]), COLOURS[place % len(COLOURS)])
        traces += [trace | {"mode": "markers", "hoverinfo": "y"} for trace in (points, centre)]
        text = f"{100 * mean['Mean']:.1f} <b>{marks[name]}</b>"
        where = {"x": place, "y": 100 * mean["Mean"], "xanchor": "left", "xshift": 9}
        notes.append({**where, "text": text, "showarrow": False})
    ticks = {"tickvals": list(range(len(notes))), "ticktext": list(map(label, folds.columns))}
    layout = {
        "xaxis": {**ticks, "range": [-0.6, len(notes) - 0.3]},
        "yaxis": {"title": {"text": f"Accuracy at {rank} (%)"}},
        "annotations": notes,
        "showlegend": False,
        "width": 160 + 150 * len(notes),
    }
    return {"data": traces, "layout": layout}


def _add_sub_classifiers(page: Page, table: pd.DataFrame) -> None:
    if table.empty:
        return
    page.section(
        "Sub-classifiers",
        "Each forest of hftc is tested on the held-back sequences of its own classes, whatever the "
        "forests above it said, and always makes a choice. Classes and training sequences are "
        "means over the folds; a taxon near the threshold has a forest in only some of them.",
    )
    shown, decimals = scores.in_percent(
        table, scores.SPREAD, {**scores.INTERVAL, "Mean": "Accuracy"}
    )
    decimals |= {"Classes": 0, "Sequences": 0}
    page.table("sub-classifiers", shown, "Accuracy of each sub-classifier (%)", decimals)
