"""The figures and tables that score classifiers side by side, rank by rank."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_its2vec.core.evaluation.comparison import Comparison, stated_confidences
from q2_its2vec.core.evaluation.metrics import MEASURES, OUTCOMES, calibration_error, reliability
from q2_its2vec.plugin.pages import figures
from q2_its2vec.plugin.pages.figures import LEGEND_ABOVE, Figure, label
from q2_its2vec.plugin.pages.page import Page

DEFINITIONS = (
    "Each rank is scored on the reads that have an expected name there; placeholders such as "
    "'unidentified' are no names. 'Given names right' is the plain share of the names given that "
    "are right. Precision is not: like recall and F1 it is a mean over the expected taxa, weighted "
    "by their reads, in which a taxon that is never named scores 0. "
    "Hierarchical accuracy asks that every name above be right too. All are percentages, MCC too."
)
SPREAD = ("Mean", "SD", "Low", "High")
INTERVAL = {"Low": "95% from", "High": "95% to"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")
_OUTCOME_COLOURS = (figures.BLUE, figures.SKY, figures.GREY, figures.ORANGE, figures.VERMILION)


def in_percent(
    table: pd.DataFrame, columns: Iterable[str], headings: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The table with these shares as percentages, some under new headings, and their decimals."""
    shares = (100 * table[list(columns)].astype(float)).round(4)
    names = headings or {}
    decimals = {names.get(name, name): 1 for name in shares}
    return table.assign(**shares).rename(columns=names), decimals


def deepest_first(table: pd.DataFrame, ranks: Mapping[str, int]) -> pd.DataFrame:
    """Start a table with the rank that readers look for."""
    return table.sort_values("Rank", key=lambda names: -names.map(ranks), kind="stable")


def error_bars(summary: pd.DataFrame, colour: str) -> dict[str, Any]:
    """Bars from Low to High, in percent."""
    return {
        "array": list(100 * (summary["High"] - summary["Mean"])),
        "arrayminus": list(100 * (summary["Mean"] - summary["Low"])),
        "color": colour,
        "thickness": 1,
        "width": 3,
    }


def series(number: int, name: str, x: Iterable[Any], y: Iterable[float]) -> dict[str, Any]:
    """A line with the colour and symbol of its number, which tell it apart in grey print too."""
    colour = figures.COLOURS[number % len(figures.COLOURS)]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": label(name),
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 1.8},
        "marker": {"color": colour, "size": 8, "symbol": _SYMBOLS[number % len(_SYMBOLS)]},
        "yhoverformat": ".1f",
        "cliponaxis": False,
    }


def line_plot(
    summary: pd.DataFrame, x: str, lines: str, x_title: str, y_title: str, joined: bool = True
) -> Figure:
    """Draw the Mean column in percent, a line for each value of `lines`, with any Low to High."""
    traces = []
    for number, (name, rows) in enumerate(summary.groupby(lines, sort=False)):
        trace = series(number, name, map(label, rows[x]), 100 * rows["Mean"])
        if not joined:
            trace["mode"] = "markers"
        if "High" in rows:
            trace["error_y"] = error_bars(rows, trace["line"]["color"])
        traces.append(trace)
    # Left to itself, plotly starts the axis of grouped points at 0, as it does for bars.
    drawn = 100 * summary.filter(["Low", "Mean", "High"])
    low, high = drawn.min().min(), drawn.max().max()
    padding = max(0.06 * (high - low), 0.3)
    is_crowded = len(traces) > 4
    layout = {
        "xaxis": {"type": "category", "title": {"text": x_title}},
        "yaxis": {"title": {"text": f"{y_title} (%)"}, "range": [low - padding, high + padding]},
        "legend": {} if is_crowded else LEGEND_ABOVE,
        "showlegend": len(traces) > 1,
        "hovermode": "x unified",
        # Side by side, so that one line's intervals do not hide another's.
        "scattermode": "group" if "High" in summary else "overlay",
        "scattergap": 0.7,
        "width": 920 if is_crowded else 760,
        "height": max(380, 100 + 20 * len(traces)),
    }
    return {"data": traces, "layout": layout}


def add_measures(page: Page, summary: pd.DataFrame, caption: str) -> None:
    """Plot each measure's Mean down the ranks, a line for each classifier."""
    views = {
        measure: line_plot(rows, "Rank", "Classifier", "Rank", measure)
        for measure in MEASURES
        if (rows := summary[summary["Measure"] == measure])["Mean"].notna().any()
    }
    page.views("measures", views, caption, chooser="Measure")


def add_outcomes(page: Page, scores: pd.DataFrame, when_unnamed: str) -> None:
    """Show what became of the reads at each rank, given each classifier's counts of outcomes."""
    page.section(
        "Outcomes",
        "A read that could be named is right, misclassified, or under-classified: left without a "
        f"name. {when_unnamed} Naming such a read is over-classification.",
    )
    ranks = list(dict.fromkeys(scores["Rank"]))
    counts = scores.groupby(["Rank", "Classifier"], sort=False)[list(OUTCOMES)].sum().loc[ranks]
    shares = 100 * counts.div(counts.sum(axis=1), axis=0)
    levels = [list(map(label, counts.index.get_level_values(level))) for level in (0, 1)]
    several = scores["Classifier"].nunique() > 1
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": outcome,
            "y": levels if several else levels[0],
            "x": shares[outcome].tolist(),
            "customdata": counts[outcome].tolist(),
            "marker": {"color": colour},
            "hovertemplate": "%{x:.1f}%, %{customdata:,} reads",
        }
        for outcome, colour in zip(OUTCOMES, _OUTCOME_COLOURS, strict=True)
    ]
    layout = {
        "barmode": "stack",
        "xaxis": {"title": {"text": "Reads (%)"}, "range": [0, 100]},
        "yaxis": {"autorange": "reversed", "showgrid": False, "dividercolor": figures.GREY},
        "legend": LEGEND_ABOVE,
        "height": 120 + len(ranks) * max(36, 26 * scores["Classifier"].nunique()),
        "width": 860,
    }
    page.figure(
        "outcomes", {"data": bars, "layout": layout}, "The share of reads with each outcome."
    )
    page.table("outcome-counts", counts.reset_index(), "Reads with each outcome", folded=True)


def add_reliability(
    page: Page, comparison: Comparison, answers: Mapping[str, pd.DataFrame]
) -> None:
    """Show whether each classifier's confidence means what it says."""
    page.section(
        "Confidence",
        "Of the names given with confidence 0.9, nine in ten should be right. Points below the "
        "diagonal promise too much. The expected calibration error (ECE) is the mean gap.",
    )
    ideal = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "layer": "below"}
    tables, traces = {}, []
    for number, (name, observed) in enumerate(comparison.observed.items()):
        bins = reliability(comparison.truth, observed, stated_confidences(answers[name]))
        if bins.empty:
            page.note(f"{name} gives no name with a confidence from 0 to 1, so it is not drawn.")
            continue
        error = calibration_error(bins)
        tables[name] = bins.assign(ECE=error)
        trace = series(number, f"{name} (ECE {error:.3f})", bins["Confidence"], bins["Right"])
        trace["marker"]["size"] = list(5 + 17 * np.sqrt(bins["Reads"] / bins["Reads"].sum()))
        trace["customdata"] = bins["Reads"].tolist()
        trace["hovertemplate"] = "%{y:.1%} right at confidence %{x:.2f}; %{customdata:,} reads"
        traces.append(trace)
    if not traces:
        return
    axis = {"range": [0, 1.03], "dtick": 0.2, "showgrid": True, "constrain": "domain"}
    layout = {
        "xaxis": {**axis, "title": {"text": "Stated confidence"}},
        "yaxis": {**axis, "title": {"text": "Share of names that are right"}, "scaleanchor": "x"},
        "shapes": [{**ideal, "line": {"color": figures.GREY, "dash": "dash", "width": 1.2}}],
        "legend": {"itemsizing": "constant"},
        "showlegend": True,
        "height": 440,
        "width": 680,
    }
    caption = "Each read's deepest name, in ten bins of confidence. Larger points hold more reads."
    page.figure("reliability", {"data": traces, "layout": layout}, caption)
    table = pd.concat(tables, names=["Classifier"]).reset_index(level=0)
    page.table("reliability-bins", table, "The bins", decimals={"From": 1}, folded=True)
