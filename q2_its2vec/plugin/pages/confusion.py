"""Confusion heat maps that open from the phyla down to the genera of a family."""

from collections import Counter, defaultdict
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from q2_its2vec.core.evaluation.comparison import UNNAMED, Comparison, TaxonIndex
from q2_its2vec.core.evaluation.metrics import confused_pairs, confusions
from q2_its2vec.core.taxonomy.tree import ROOT
from q2_its2vec.plugin.pages.bars import bars
from q2_its2vec.plugin.pages.figures import COLOURS, Figure, label, taxon_label
from q2_its2vec.plugin.pages.page import Page

_ROWS = 25
_PAIRS_DRAWN = 12
_OUTSIDERS = 3
_NEARLY_ALL = 0.95
_PAGE_PIXELS = 1060
_LETTER_PIXELS = 7
_OTHERS = -2
_NOT_TAXA = {_OTHERS: "Other taxa", UNNAMED: "No name"}


def add_confusions(page: Page, comparison: Comparison) -> None:
    """Add each classifier's heat maps, and one table of all the wrong names."""
    _add_genus_pairs(page, comparison)
    page.section(
        "Confusion",
        "A row is an expected taxon, and its cells count the names that its reads were given. "
        "Click a count to open its row's taxon, down to the genera. A taxon that is incertae sedis "
        "stands beside those of the rank above: a genus without a family, among the families.",
    )
    index = comparison.index
    maps = _HeatMaps(index, comparison.truth.taxa)
    mistakes = {}
    for number, (name, observed) in enumerate(comparison.observed.items(), 1):
        pairs = confusions(comparison.truth, observed)
        caption = f"Names given by {name}. Colour is the share of the row's reads."
        page.views(f"confusion-{number}", maps.draw(name, pairs), caption, chooser="Within")
        mistakes[name] = _wrong_names(index, pairs)
    table = pd.concat(mistakes, names=["Classifier"]).reset_index(level=0)
    table = table.sort_values("Reads", ascending=False, kind="stable")
    page.table("wrong-names", table, "Wrong names at every rank, the commonest first")


def _add_genus_pairs(page: Page, comparison: Comparison) -> None:
    if "genus" not in comparison.ranks:
        return
    page.section("Most confused genera")
    rank = comparison.ranks["genus"]
    reads = confused_pairs(comparison.truth, comparison.observed, rank)
    if reads.empty:
        page.note("No read was given another genus than its own.")
        return
    names, new = (
        comparison.index.names,
        comparison.truth.taxa[comparison.truth.novel[:, rank], rank],
    )
    top = reads.head(_PAIRS_DRAWN)
    figure = bars(top, cycle(COLOURS), "Reads", "group")
    ticks = [
        f"{taxon_label(names[expected], 'genus')}{' (new)' if expected in new else ''} "
        f"as {taxon_label(names[given], 'genus')}"
        for expected, given in top.index
    ]
    figure["layout"]["yaxis"]["ticktext"] = ticks
    for trace in figure["data"]:
        trace["hovertext"] = ticks
    caption = (
        "The commonest mistakes: a genus, as the one it was named. The reference lacks a new one."
    )
    page.figure("confused-genera", figure, caption)
    table = reads.add_prefix("Reads, ").rename(index=names.__getitem__).reset_index()
    page.table("genus-pairs", table, "Every confused pair of genera", folded=True)


def _wrong_names(index: TaxonIndex, pairs: pd.DataFrame) -> pd.DataFrame:
    wrong = pairs[(pairs["observed"] != pairs["expected"]) & (pairs["observed"] != UNNAMED)]
    names, parents = np.array(index.names, object), np.array(index.parents)
    expected, observed = wrong["expected"].to_numpy(), wrong["observed"].to_numpy()
    return pd.DataFrame(
        {
            "Rank": np.array(index.rank_names)[np.array(index.ranks)[expected]],
            "Expected": names[expected],
            "Expected within": names[parents[expected]],
            "Given": names[observed],
            "Given within": names[parents[observed]],
            "Reads": wrong["reads"].to_numpy(),
        }
    )


class _HeatMaps:
    """The views of the expected taxa: one for each parent, or several where its children abound."""

    def __init__(self, index: TaxonIndex, expected: np.ndarray) -> None:
        self._index = index
        ranks = index.rank_names
        genus = ranks.index("genus") if "genus" in ranks else len(ranks)
        children = defaultdict(list)
        reads = np.bincount(expected[expected != UNNAMED])
        for taxon in sorted(np.flatnonzero(reads).tolist(), key=index.names.__getitem__):
            if index.ranks[taxon] <= genus or index.parents[taxon] == ROOT:
                children[index.parents[taxon]].append(taxon)
        self._views: dict[str, list[int]] = {}
        self._related: dict[str, dict[str, str]] = {}
        self._first_view: dict[int, str] = {}
        pending = [ROOT]
        while pending:
            parent = pending.pop()
            self._add_views(parent, children[parent])
            pending += [child for child in reversed(children[parent]) if child in children]
        # The page opens below the taxa that nearly all reads share: at the phyla, as a rule.
        shared = [t for t in children if t == ROOT or reads[t] > _NEARLY_ALL * len(expected)]
        opening = self._first_view[max(shared)]
        self._views = {opening: self._views[opening]} | self._views

    def _add_views(self, parent: int, children: list[int]) -> None:
        names, ranks = self._index.names, self._index.ranks
        # Children that skip a rank, being incertae sedis there, come after the others.
        children = sorted(children, key=ranks.__getitem__)
        parts: dict[str, str] = {}
        for first in range(0, len(children), _ROWS):
            rows, key = children[first : first + _ROWS], names[parent]
            span = f"{names[rows[0]]} to {names[rows[-1]]}"
            if len(children) > _ROWS:
                key += f", {span}"
            while key in self._views:
                key += f" in {names[self._index.parents[parent]]}"
            self._views[key], self._related[key], parts[span] = rows, parts, key
            self._first_view.setdefault(parent, key)

    def draw(self, classifier: str, pairs: pd.DataFrame) -> dict[str, Figure]:
        """Every view of one classifier's `confusions`."""
        given: dict[int, dict[int, int]] = defaultdict(dict)
        for expected, observed, reads in pairs.to_numpy().tolist():
            given[expected][observed] = reads
        return {
            key: self._heat_map(f"{classifier}: {key}", {row: given[row] for row in rows})
            | {"related": {span: to for span, to in self._related[key].items() if to != key}}
            for key, rows in self._views.items()
        }

    def _heat_map(self, title: str, rows: dict[int, dict[int, int]]) -> Figure:
        outside: Counter[int] = Counter()
        for given in rows.values():
            outside.update({t: reads for t, reads in given.items() if t not in rows and t >= 0})
        columns = [*rows, *(taxon for taxon, _ in outside.most_common(_OUTSIDERS))]
        columns += [_OTHERS, UNNAMED] if len(outside) > _OUTSIDERS else [UNNAMED]
        place = {taxon: column for column, taxon in enumerate(columns)}
        cells: dict[str, list[list[Any]]] = {"z": [], "text": [], "customdata": []}
        for taxon, given in rows.items():
            counts = [0] * len(columns)
            for observed, reads in given.items():
                counts[place[observed if observed in place else _OTHERS]] += reads
            total, view = sum(counts), self._first_view.get(taxon, 0)
            cells["z"].append([round(100 * n / total, 1) if n else 0 for n in counts])
            cells["text"].append([_short(n) if n else "" for n in counts])
            cells["customdata"].append([view if n else 0 for n in counts])
        return self._figure(title, list(rows), columns, cells)

    def _figure(self, title: str, rows: list[int], columns: list[int], cells: dict) -> Figure:
        longest = max(len(_NOT_TAXA.get(taxon) or self._index.names[taxon]) for taxon in columns)
        letters = _LETTER_PIXELS * min(longest, 40)
        margin = {"l": 60 + letters, "r": 90, "t": 50, "b": 60 + letters * 3 // 4}
        room = _PAGE_PIXELS - margin["l"] - margin["r"]
        cell = min(64, max(32, 440 // len(columns)), room // len(columns))
        height = cell * len(rows)
        trace = {
            "type": "heatmap",
            **cells,
            "zmin": 0,
            "zmax": 100,
            "xgap": 1,
            "ygap": 1,
            "textfont": {"size": 10 if cell < 40 else 12},
            "texttemplate": "%{text}",
            "hovertemplate": "%{z}% of %{y}<br>given %{x}<extra></extra>",
            "colorbar": {"ticksuffix": "%", "len": min(1, 180 / height), "y": 1, "yanchor": "top"},
        }
        layout = {
            "title": {"text": label(title), "font": {"size": 14}, "x": 0.01},
            "xaxis": self._axis("Given", columns, tickangle=-45),
            "yaxis": self._axis("Expected", rows, autorange="reversed"),
            "margin": margin,
            "width": margin["l"] + margin["r"] + cell * len(columns),
            "height": margin["t"] + margin["b"] + height,
        }
        return {"data": [trace], "layout": layout}

    def _axis(self, title: str, taxa: list[int], **options: Any) -> dict[str, Any]:
        # Places are numbers, since a category axis would merge homonyms.
        ticks = {"tickvals": list(range(len(taxa))), "ticktext": list(map(self._tick, taxa))}
        return {"title": {"text": title}, "showgrid": False, "showline": False, **ticks, **options}

    def _tick(self, taxon: int) -> str:
        if taxon in _NOT_TAXA:
            return _NOT_TAXA[taxon]
        index = self._index
        return taxon_label(index.names[taxon], index.rank_names[index.ranks[taxon]])


def _short(reads: int) -> str:
    """A count that fits in a cell."""
    return str(reads) if reads < 10_000 else f"{round(reads / 1000)}k"
