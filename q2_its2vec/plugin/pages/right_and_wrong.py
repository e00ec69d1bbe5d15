"""Which classifier is better at a rank, and at what confidence: right against wrong names."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_its2vec.core.evaluation.comparison import UNNAMED, Comparison, stated_confidences
from q2_its2vec.core.evaluation.metrics import SHARE_RIGHT, right_and_wrong
from q2_its2vec.core.step5_naming.table import rank_column
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.plugin.pages.figures import Figure
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.scores import in_percent, series

_MARKED = (0.5, 0.7, 0.8, 0.9, 0.99)
_CAPTION = (
    "Lower and further right is better. The large point is the classification as given; along its "
    "line, names below a confidence are withdrawn. To see lower confidences too, classify with "
    "confidence 0. A dashed line understates its classifier, which gives no confidence for this "
    "rank: that of the deepest name stands in."
)


def add_right_and_wrong(
    page: Page, comparison: Comparison, answers: Mapping[str, pd.DataFrame]
) -> None:
    """Count each classifier's right and wrong names as given, and at each higher confidence."""
    page.section(
        "Right and wrong names",
        "A cautious classifier gives fewer of both, so compare the wrong names at equal right "
        "ones. Any name for a read that should have none is wrong.",
    )
    names = list(comparison.ranks)
    species = species_rank(names)
    curves, views = {}, {}
    for rank_name in [*names[species::-1], *names[species + 1 :]]:
        rank, traces = comparison.ranks[rank_name], []
        for number, (name, observed) in enumerate(comparison.observed.items()):
            confidences = stated_confidences(answers[name], rank_name)
            curve = _steps(right_and_wrong(comparison.truth, observed, confidences, rank))
            goes_deeper = (observed[:, rank + 1 :] != UNNAMED).any()
            is_exact = rank_column(rank_name) in answers[name] or not goes_deeper
            traces.append(_line(number, name, curve, is_exact))
            curves[rank_name, name] = curve
        views[rank_name] = _figure(traces, rank_name)
    page.views("right-and-wrong", views, _CAPTION, chooser="Rank")

    table = pd.concat(curves, names=["Rank", "Classifier"]).reset_index(level=[0, 1])
    shown, decimals = in_percent(table, [SHARE_RIGHT], {SHARE_RIGHT: f"{SHARE_RIGHT} (%)"})
    lowest = shown[(shown["Confidence"] == 0) & shown["Rank"].isin([*views][:2])]
    page.table("names-given", lowest.drop(columns="Confidence"), "Names as given", decimals)
    caption, decimals = "Names that remain at each confidence", decimals | {"Confidence": 5}
    page.table("names-by-confidence", shown, caption, decimals, folded=True)


def _steps(curve: pd.DataFrame) -> pd.DataFrame:
    """The names as given, then each confidence that withdraws some of them but not all."""
    given = curve["Right"] + curve["Wrong"]
    kept = (curve["Confidence"] == 0) | ((given > 0) & (given < given.iloc[0]))
    return curve.assign(**{SHARE_RIGHT: curve["Right"] / given})[kept]


def _line(number: int, name: str, curve: pd.DataFrame, is_exact: bool) -> dict[str, Any]:
    trace = series(number, name, curve["Right"], curve["Wrong"])
    cuts = ["As given", *(f"At confidence {cut:g}" for cut in curve["Confidence"].iloc[1:])]
    marked = curve["Confidence"].isin(_MARKED)
    trace["marker"] |= {"size": [12, *np.where(marked, 6, 0)[1:].tolist()], "opacity": 1}
    trace["line"]["dash"] = "solid" if is_exact else "dash"
    return trace | {
        "mode": "lines+markers+text",
        "text": curve["Confidence"].map("{:g}".format).where(marked, "").tolist(),
        "textposition": "top left",
        "textfont": {"color": trace["line"]["color"], "size": 11},
        "hovertext": cuts,
        "customdata": curve[SHARE_RIGHT].fillna(0).tolist(),
        "hovertemplate": "%{hovertext}: %{x:,} right, %{y:,.0f} wrong (%{customdata:.1%} right)",
    }


def _figure(traces: list[dict[str, Any]], rank: str) -> Figure:
    axis = {"rangemode": "tozero", "showgrid": True}
    layout = {
        "xaxis": {**axis, "title": {"text": f"Right names at {rank}"}},
        "yaxis": {**axis, "title": {"text": f"Wrong names at {rank}"}},
        "legend": {"itemsizing": "constant"},
        "showlegend": True,
        "width": 860,
        "height": 480,
    }
    return {"data": traces, "layout": layout}
