"""A page built block by block, and written as a folder that needs no server or network."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from q2_its2vec.plugin.pages.figures import THEME, Figure
from q2_its2vec.plugin.pages.tables import encode_columns, write_tsv

_HERE = Path(__file__).parent
_CARDS_A_FILE = 50


class Page:
    """One visualization. All text given to it is shown as text, never read as HTML.

    Parameters
    ----------
    title : str
        The main heading.
    lead : str
        A sentence or two under it.
    """

    def __init__(self, title: str, lead: str) -> None:
        self._title = title
        self._lead = lead
        self._blocks: list[dict[str, Any]] = []
        self._data: dict[str, Any] = {}
        self._tables: dict[str, tuple[pd.DataFrame, bool]] = {}

    def facts(self, facts: Mapping[str, str]) -> None:
        """Add a row of headline figures, as label -> formatted value."""
        self._add("facts", facts=facts)

    def section(self, heading: str, text: str = "") -> None:
        """Start a section, which the page's menu links to."""
        self._add("section", heading=heading, text=text)

    def note(self, text: str) -> None:
        """Add a remark that stands out, such as why something is absent."""
        self._add("note", text=text)

    def code(self, text: str) -> None:
        """Add a command for the reader to copy."""
        self._add("code", text=text)

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Add a figure, which can be saved as `name`.svg."""
        self.views(name, {name: figure}, caption, chooser="")

    def views(self, name: str, views: Mapping[str, Figure], caption: str, chooser: str) -> None:
        """Add figures shown one at a time, under a menu labelled `chooser`.

        Clicking a point whose ``customdata`` is the key of another view opens that view. A
        figure's ``related`` maps the texts of buttons to the keys of the views that they open.
        """
        self._data[name] = [{"name": key, **figure} for key, figure in views.items()]
        self._add("figure", name=name, caption=caption, chooser=chooser, views=list(views))

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        decimals: Mapping[str, int] | None = None,
        folded: bool = False,
        is_metadata: bool = False,
    ) -> None:
        """Add a table of the frame's columns (not its index), offered as `name`.tsv.

        `decimals` gives the places shown for float columns. A `folded` table, such as the numbers
        behind a figure, shows only its caption until it is opened. One that `is_metadata` begins
        with a column of IDs, and downloads as a QIIME 2 metadata file.
        """
        self._data[name] = encode_columns(table, decimals or {})
        self._tables[name] = table, is_metadata
        self._add("table", name=name, caption=caption, folded=folded)

    def read_cards(
        self, name: str, cards: Sequence[Mapping[str, Any]], caption: str, hits: str, chooser: str
    ) -> None:
        """Add reads shown one at a time, as read.js draws them, and loaded a few at a time.

        Their references are rows of the table `hits`. A click in the table `chooser` opens one.
        """
        for number, first in enumerate(range(0, len(cards), _CARDS_A_FILE)):
            self._data[f"{name}-{number}"] = cards[first : first + _CARDS_A_FILE]
        tables = {"hits": hits, "chooser": chooser}
        self._data[name] = {"count": len(cards), "perFile": _CARDS_A_FILE, **tables}
        self._add("reads", name=name, caption=caption, ids=[card["id"] for card in cards])

    def write(self, directory: str | Path) -> None:
        """Write index.html and all that it loads."""
        folder = Path(directory)
        assets = shutil.copytree(_HERE / "assets", folder / "assets", copy_function=shutil.copyfile)
        assets.chmod(0o755)  # A read-only install would pass its mode on.
        if any(block["kind"] == "figure" for block in self._blocks):
            (assets / "plotly.min.js").write_text(get_plotlyjs(), encoding="utf-8")
        # Browsers refuse fetch() from file://, so data comes as scripts.
        (folder / "data").mkdir()
        for name, data in self._data.items():
            script = f"document.currentScript.data = {to_json_plotly(data)};"
            (folder / "data" / f"{name}.js").write_text(script, encoding="utf-8")
        for name, (table, is_metadata) in self._tables.items():
            write_tsv(table, folder / f"{name}.tsv", is_metadata)
        (folder / "index.html").write_text(self._html(), encoding="utf-8")

    def _add(self, kind: str, **fields: Any) -> None:
        self._blocks.append({"kind": kind, **fields})

    def _html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(
            title=self._title, lead=self._lead, blocks=self._blocks, theme=THEME
        )
