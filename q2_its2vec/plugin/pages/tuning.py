"""The page of tune."""

import pandas as pd

from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.scoring import HIGHER, LOWEST
from q2_its2vec.core.evaluation.statistics import summarize
from q2_its2vec.core.evaluation.tuning import Point, Tuning
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.plugin.pages import scores
from q2_its2vec.plugin.pages.design import add_counts, describe, fit_options
from q2_its2vec.plugin.pages.figures import ORANGE, Figure
from q2_its2vec.plugin.pages.page import Page

_MEASURES = ("Accuracy", "Precision", "Recall", "F1", "MCC")
# Each sweep's heading, its text and the title of its x axis.
_SECTIONS = {
    "k": ("K-mer length", "One length at a time.", "k"),
    "mixtures": ("Mixtures", "The best length, joined with each of the others.", "Best k"),
    "window": ("Window", "How many k-mers on each side word2vec takes as context.", "Window"),
    "forest": ("Forest", "Features tried at each split, against the number of trees.", "Trees"),
    "frequency": (
        "Baseline",
        "The best embedding against plain k-mer frequencies, in the same forests.",
        "Features",
    ),
}
_CAPTION = "Means over the folds. Bars are 95% confidence intervals."


def tuning_page(tuning: Tuning, design: Design, counts: dict[str, int]) -> Page:
    """A section for each sweep, and then the command that won."""
    page = Page(
        f"Tuning {tuning.start.settings.method}",
        f"{describe(design)} Scores are percentages, at the rank of each sequence's class, with no "
        "confidence threshold. Each sweep starts from the best settings before it.",
    )
    add_counts(page, counts)
    for sweep, points in tuning.sweeps.items():
        heading, text, x_title = _SECTIONS[sweep]
        winner = " ".join(fit_options(tuning.winners[sweep])) or "the method's defaults"
        page.section(heading, f"{text} Best so far: {winner}.")
        if all(point.settings != tuning.winners[sweep] for point in points):
            page.note("None of the settings drawn here beat the best so far, which are not drawn.")
        summary = _summary(points)
        if sweep == "forest":
            views = {name: _heat_map(points, name) for name in _MEASURES}
            page.views(
                sweep, views, "Means over the folds; the highest is outlined.", chooser="Show"
            )
        else:
            joined = sweep in ("k", "window")
            page.views(sweep, _line_plots(points, summary, x_title, joined), _CAPTION, "Show")
        _add_table(page, f"{sweep}-scores", summary, f"{heading}: all scores (%)", folded=True)

    page.section(
        "Best settings",
        "The winner was chosen on these folds, so its score is a little too high. Where the two "
        "intervals below overlap widely, the settings that the search began with are as good.",
    )
    summary = _summary([tuning.start, tuning.best])
    accuracy = summary[summary["Measure"] == "Accuracy"]
    _add_table(page, "best", accuracy, "Accuracy before and after (%)", folded=False)
    page.code(fit_command(tuning.best.settings))
    return page


def fit_command(settings: FitSettings) -> str:
    """The command that fits these settings."""
    options = [
        "--i-reference-reads ref-seqs.qza",
        "--i-reference-taxonomy ref-taxonomy.qza",
        f"--p-method {settings.method}",
        *fit_options(settings),
        "--o-classifier classifier.qza",
    ]
    return " \\\n  ".join(["qiime its2vec fit-classifier", *options])


def _summary(points: list[Point]) -> pd.DataFrame:
    folds = pd.concat(
        point.scores.assign(Setting=point.label, Options=" ".join(fit_options(point.settings)))
        for point in points
    )
    return summarize(folds, ["Setting", "Options"], list(points[0].scores))


def _add_table(page: Page, name: str, summary: pd.DataFrame, caption: str, folded: bool) -> None:
    columns = ["Setting", "Measure", *scores.SPREAD, "Options"]
    shown, decimals = scores.in_percent(summary[columns], scores.SPREAD, scores.INTERVAL)
    page.table(name, shown, caption, decimals, folded)


def _line_plots(
    points: list[Point], summary: pd.DataFrame, x_title: str, joined: bool
) -> dict[str, Figure]:
    def plot(rows: pd.DataFrame, lines: str, y_title: str) -> Figure:
        return scores.line_plot(rows, "Setting", lines, x_title, y_title, joined)

    views = {name: plot(summary[summary["Measure"] == name], "Measure", name) for name in _MEASURES}
    levels = summary[summary["Measure"].isin([HIGHER, LOWEST])]
    if levels["Measure"].nunique() == 2:
        views["Accuracy by level"] = plot(levels, "Measure", "Accuracy")
        forests = pd.concat(
            folds.assign(Setting=point.label) for point in points for folds in point.sub_classifiers
        )
        accuracy = (forests["right"] / forests["tested"]).to_numpy()
        by = ["has_branches", "name", "Setting"]
        means = forests.assign(Mean=accuracy).groupby(by, sort=False)["Mean"].mean().reset_index()
        for has_branches, rows in means.groupby("has_branches", sort=False):
            level = HIGHER if has_branches else LOWEST
            views[f"{level}, one by one"] = plot(rows, "name", "Accuracy")
    return views


def _heat_map(points: list[Point], measure: str) -> Figure:
    features = [str(point.settings.max_features) for point in points]
    trees = [str(point.settings.trees) for point in points]
    means = [100 * point.scores[measure].mean() for point in points]
    rows, columns = list(dict.fromkeys(features)), list(dict.fromkeys(trees))
    y, x = divmod(means.index(max(means)), len(columns))
    trace = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        "z": [means[first : first + len(columns)] for first in range(0, len(means), len(columns))],
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:.1f}",
        "hovertemplate": "%{y} features, %{x} trees: %{z:.2f}%<extra></extra>",
        "colorbar": {"title": {"text": f"{measure} (%)", "side": "right"}},
    }
    axis = {"type": "category", "showgrid": False, "showline": False}
    outline = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
    layout = {
        "xaxis": {**axis, "title": {"text": "Trees"}},
        "yaxis": {**axis, "title": {"text": "Features per split"}, "autorange": "reversed"},
        "shapes": [{"type": "rect", **outline, "line": {"color": ORANGE, "width": 3}}],
        "width": 220 + 72 * len(columns),
        "height": 110 + 46 * max(len(rows), 3),
    }
    return {"data": [trace], "layout": layout}
