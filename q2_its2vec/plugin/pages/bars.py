"""Bar charts of a table's columns, which the summaries are mostly made of."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from q2_its2vec.plugin.pages.figures import LEGEND_ABOVE, Figure, label, taxon_label

_WIDTH = 760
_ROW_HEIGHT = 24


def bars(
    table: pd.DataFrame, colours: Iterable[str], title: str, mode: str = "stack", rank: str = ""
) -> Figure:
    """Horizontal bars: a row for each of the table's, and a colour for each column.

    Rows that are taxa have a `rank`.
    """
    names = [taxon_label(name, rank) if rank else label(name) for name in table.index]
    # Placed by number, since homonyms would share a category.
    places = list(range(len(table)))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": label(column),
            "x": values.tolist(),
            "y": places,
            "hovertext": names,
            "hovertemplate": "%{hovertext}: %{x:,.4~r}",
            "marker": {"color": colour, "line": {"color": "white", "width": 0.5}},
        }
        for (column, values), colour in zip(table.items(), colours, strict=False)
    ]
    thickness = max(1.6, 0.45 * len(traces)) if mode == "group" and len(traces) > 1 else 1
    layout = {
        "barmode": mode,
        "bargap": 0.25,
        "width": _WIDTH,
        "height": 110 + round(_ROW_HEIGHT * thickness * max(len(table), 2)),
        "margin": {"t": 40},
        "showlegend": len(traces) > 1,
        "legend": LEGEND_ABOVE,
        "xaxis": {"title": {"text": title}, "showgrid": True, "rangemode": "tozero"},
        "yaxis": {
            "tickvals": places,
            "ticktext": names,
            "range": [len(table) - 0.4, -0.6],
            "showgrid": False,
        },
    }
    return {"data": traces, "layout": layout}


def percent_bars(table: pd.DataFrame, colours: Sequence[str], title: str) -> Figure:
    """`bars` with each row scaled to 100."""
    figure = bars(100 * table.div(table.sum(axis=1), axis=0), colours, title)
    figure["layout"]["xaxis"]["range"] = [0, 100]
    figure["layout"]["showlegend"] = True
    return figure


def with_values(figure: Figure, number_format: str) -> Figure:
    """Write each bar's value at its end, in a d3 format, in place of the grid."""
    for trace in figure["data"]:
        trace |= {
            "texttemplate": f"%{{x:{number_format}}}",
            "textposition": "outside",
            "textfont": {"size": 12},
            "constraintext": "none",
            "cliponaxis": False,
        }
    figure["layout"]["xaxis"]["showgrid"] = False
    figure["layout"]["margin"]["r"] = 50
    return figure


def histogram(
    groups: dict[str, tuple[np.ndarray, str]], edges: np.ndarray, x_title: str, y_title: str
) -> Figure:
    """Stacked counts of name -> (values, colour). Binned here, so the page's size is constant."""
    traces = [
        {
            "type": "bar",
            "name": label(name),
            "x": ((edges[1:] + edges[:-1]) / 2).tolist(),
            "y": np.histogram(values, edges)[0].tolist(),
            "marker": {"color": colour, "line": {"color": "white", "width": 0.5}},
        }
        for name, (values, colour) in groups.items()
        if len(values)
    ]
    layout = {
        "barmode": "stack",
        "bargap": 0,
        "width": _WIDTH,
        "height": 330,
        "margin": {"t": 40},
        "showlegend": True,
        "legend": LEGEND_ABOVE,
        "xaxis": {"title": {"text": x_title}},
        "yaxis": {"title": {"text": y_title}},
    }
    return {"data": traces, "layout": layout}
