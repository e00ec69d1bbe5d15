"""The parts of a classifier's page that depend on its method."""

from typing import Any

import pandas as pd

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE
from q2_its2vec.core.step4_methods.forests.model import ForestModel
from q2_its2vec.plugin.pages.figures import BLUE, GREY, INK, Figure, label
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.scores import series

_FORESTS_DRAWN = 60
_OUTCOMES = ("Right (%)", "Wrong (%)")


def add_expected_accuracy(page: Page, classifier: Classifier) -> None:
    """Show what the calibration measured, or say why it measured nothing."""
    page.section("Expected accuracy")
    rows = classifier.expected_accuracy
    if not rows:
        page.note(
            f"The forests of this {classifier.settings.method} classifier have seen every "
            "reference, so none is left to test them on. Use the cross-validate action."
        )
        return
    table = pd.DataFrame(rows).rename(columns=str.capitalize)
    table[list(_OUTCOMES)] = 100 * table[["Right", "Wrong"]].div(table["Queries"], axis=0)
    caption = (
        f"Right and wrong names at confidence {DEFAULT_CONFIDENCE:g}, for queries simulated from "
        "the reference; the others went unnamed. A simulated strain is a copy of a reference with "
        "few or no changes. For a known species, the queried reference was hidden; for a new "
        "species or genus, all its references were, so at that rank the best answer is no name. "
        "In a clustered reference such as UNITE, a species' other references are distant ones."
    )
    page.figure("expected-accuracy", _accuracy_panels(table), caption)
    caption, decimals = "Expected accuracy by region, rank and novelty", dict.fromkeys(_OUTCOMES, 1)
    page.table("accuracy", table, caption, decimals, folded=True)


def _accuracy_panels(table: pd.DataFrame) -> Figure:
    """Right names above wrong ones, a column for each kind of query, a line for each region."""
    kinds, regions = table["Novelty"].unique().tolist(), table["Region"].unique().tolist()
    ranks = [label(rank) for rank in table["Rank"].unique()]
    layout: dict[str, Any] = {
        "grid": {"rows": 2, "columns": len(kinds), "xgap": 0.14, "ygap": 0.12},
        "height": 520,
        "width": min(1040, 240 + 260 * len(kinds)),
        "margin": {"t": 40},
        "legend": {"title": {"text": "<b>Region</b>"}},
        "yaxis": {"title": {"text": "Right names (%)"}, "range": [0, 103], "domain": [0.42, 1]},
        "yaxis2": {"title": {"text": "Wrong names (%)"}, "domain": [0, 0.35]},
        "annotations": [],
    }
    layout["yaxis2"]["range"] = [0, 1.1 * max(table["Wrong (%)"].max(), 5)]
    traces, in_legend = [], set()
    for column, kind in enumerate(kinds):
        axis = str(column + 1) if column else ""
        layout[f"xaxis{axis}"] = {"type": "category", "categoryarray": ranks, "tickangle": -45}
        heading = {"text": f"<b>{label(kind.capitalize())}</b>", "showarrow": False, "x": 0.5}
        layout["annotations"].append(
            heading | {"xref": f"x{axis} domain", "yref": "paper", "y": 1.01, "yanchor": "bottom"}
        )
        for region, rows in table[table["Novelty"] == kind].groupby("Region", sort=False):
            for outcome, y_axis in zip(_OUTCOMES, ("y", "y2"), strict=True):
                line = series(
                    regions.index(region), region, map(label, rows["Rank"]), rows[outcome]
                )
                place = {"xaxis": f"x{axis}", "yaxis": y_axis, "legendgroup": region}
                traces.append(line | place | {"showlegend": region not in in_legend})
                in_legend.add(region)
    return {"data": traces, "layout": layout}


def add_sub_classifiers(page: Page, classifier: Classifier) -> None:
    """Draw the tree of forests, or say why there is no tree."""
    page.section("Sub-classifiers")
    method = classifier.settings.method
    if not isinstance(classifier.model, ForestModel):
        page.note(f"This {method} classifier has no sub-classifiers.")
        return
    forests = pd.DataFrame(classifier.model.sub_classifiers()).rename(columns=str.capitalize)
    if len(forests) == 1:
        page.note(
            f"This {method} classifier has no hierarchy: one forest chooses among all classes."
        )
    else:
        # A parent has at least its child's sequences and comes first, so it is kept too.
        drawn = forests.nlargest(_FORESTS_DRAWN, "Sequences").sort_index()
        caption = (
            "A read goes down the tree, each forest (open) choosing the next, until one (filled) "
            "chooses its class. Bars show the sequences that each was trained on."
        )
        if len(drawn) < len(forests):
            caption += f" Only the largest {len(drawn)} of {len(forests):,} are drawn."
        page.figure("hierarchy", _tree(drawn, set(forests["Parent"])), caption)
    caption = "Each forest, the rank at which it chooses, and among how many classes"
    page.table("sub-classifiers", forests, caption, folded=len(forests) > 1)


def _tree(forests: pd.DataFrame, parents: set[str]) -> Figure:
    """An indented tree, of forests given parents first, beside a bar for each."""
    places: dict[str, tuple[int, int]] = {}
    elbows: list[tuple[int | None, int | None]] = []
    for row, (name, parent) in enumerate(zip(forests["Name"], forests["Parent"], strict=True)):
        x, y = places.get(parent, (-1, row))
        places[name] = x + 1, row
        if parent in places:
            elbows += [(x, y), (x, row), (x + 1, row), (None, None)]
    branches = {"mode": "lines", "line": {"color": GREY, "width": 1.2}, "hoverinfo": "skip"}
    nodes = {
        "mode": "markers+text",
        "text": [f" {label(name)}" for name in places],
        "textposition": "middle right",
        "hoverinfo": "skip",
        "cliponaxis": False,
        "marker": {
            "size": 9,
            "color": ["white" if name in parents else BLUE for name in places],
            "line": {"color": BLUE, "width": 1.5},
        },
    }
    traces: list[dict[str, Any]] = [
        {"type": "scatter", "x": [x for x, _ in points], "y": [y for _, y in points], **style}
        for points, style in ((elbows, branches), (list(places.values()), nodes))
    ]
    choices = zip(forests["Classes"], forests["Rank"], strict=True)
    traces.append(
        {
            "type": "bar",
            "orientation": "h",
            "xaxis": "x2",
            "x": forests["Sequences"].tolist(),
            "y": list(range(len(forests))),
            "text": [f"{classes:,} choices ({label(rank)})" for classes, rank in choices],
            "textposition": "outside",
            "textfont": {"size": 12, "color": INK},
            "constraintext": "none",
            "cliponaxis": False,
            "hoverinfo": "x",
            "marker": {"color": [GREY if name in parents else BLUE for name in places]},
        }
    )
    layout = {
        "width": 900,
        "height": 90 + 22 * len(forests),
        "margin": {"l": 10, "r": 150, "t": 10},
        "showlegend": False,
        "bargap": 0.35,
        "xaxis": {"domain": [0, 0.45], "range": [-0.5, 15], "visible": False, "fixedrange": True},
        "xaxis2": {"domain": [0.47, 1], "title": {"text": "Training sequences"}},
        "yaxis": {"range": [len(forests) - 0.4, -0.6], "visible": False, "fixedrange": True},
    }
    return {"data": traces, "layout": layout}
