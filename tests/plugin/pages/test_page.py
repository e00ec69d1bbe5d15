import csv
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from q2_its2vec.plugin.compat import Metadata
from q2_its2vec.plugin.pages.figures import label
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.tables import spreadsheet_text, write_tsv

NAMES = ["<b>Amanita</b>", "</script><i>", "R&D < 5", "&lt;", "001", "%{y}", 'Børge\'s "cf."']


def bar_chart(x, **trace):
    return {"data": [{"type": "bar", "x": x, **trace}], "layout": {}}


def written(page, folder):
    page.write(folder)
    return folder


def column(tab, table, number):
    return tab.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_names_stay_text_in_headings_tables_plots_and_saved_figures(open_page, tmp_path):
    page = Page(NAMES[0], NAMES[1])
    bars = bar_chart([label(name) for name in NAMES], y=np.arange(len(NAMES)))
    page.figure("bars", bars, NAMES[2])
    page.table("names", pd.DataFrame({NAMES[0]: NAMES}), "Names")
    tab = open_page(written(page, tmp_path))

    assert tab.text_content("h1") == NAMES[0]
    assert tab.text_content("figcaption") == NAMES[2]
    assert tab.text_content("#names th") == NAMES[0]
    assert column(tab, "names", 1) == NAMES
    assert tab.locator("#bars .xtick text").all_text_contents() == NAMES
    with tab.expect_download() as saved:
        tab.click("text=Save SVG")
    # plotly 5 decodes a name's literal entity once more as it exports.
    assert set(NAMES) - {"&lt;"} <= set(ElementTree.parse(saved.value.path()).getroot().itertext())


def test_a_long_table_is_paged_searched_and_sorted(open_page, tmp_path):
    table = pd.DataFrame({"Name": [f"Russula_sp{i}" for i in range(2000)], "N": np.arange(2000.0)})
    table.loc[0, "N"] = np.nan
    page = Page("Table", "")
    page.table("long", table, "Long", decimals={"N": 1})
    tab = open_page(written(page, tmp_path))

    assert column(tab, "long", 2)[:2] == ["–", "1.0"]
    tab.click("#long .next")
    assert tab.text_content("#long .count") == "16–30 of 2,000"
    tab.click("#long th:nth-child(2)")
    assert column(tab, "long", 2)[0] == "1.0"
    tab.click("#long th:nth-child(2)")
    assert column(tab, "long", 2)[0] == "1,999.0"
    tab.fill("#long input", "russula SP1234")
    assert column(tab, "long", 1) == ["Russula_sp1234"]
    tab.fill("#long input", "Lactarius")
    assert tab.text_content("#long .count") == "No rows"


def test_a_click_opens_the_view_that_a_point_names_and_back_returns(open_page, tmp_path):
    views = {
        "Fungi": bar_chart(["outer"], y=[1], customdata=["Amanita"]),
        "Amanita": bar_chart(["inner"], y=[1]),
    }
    page = Page("Views", "")
    page.views("taxa", views, "Taxa", chooser="Within")
    tab = open_page(written(page, tmp_path))

    tab.click("#taxa .nsewdrag")
    tab.wait_for_selector("#taxa .xtick >> text=inner")
    assert tab.input_value("#taxa select") == "Amanita"
    tab.click("#taxa .back")
    tab.wait_for_selector("#taxa .xtick >> text=outer")
    tab.select_option("#taxa select", "Amanita")
    tab.wait_for_selector("#taxa .xtick >> text=inner")
    with tab.expect_download() as saved:
        tab.click("text=Save SVG")
    assert saved.value.suggested_filename == "taxa-amanita.svg"


@pytest.mark.parametrize("text", ["=1+1", " =A1", "+A1", "-A1", "@SUM(A1)", "001", "1e5", "3-4"])
def test_text_that_a_spreadsheet_would_rewrite_is_guarded(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["k__Fungi", "NA", "1111883", "0", "+", "-", "3fa9c1", ""])
def test_other_text_is_unchanged(text):
    assert spreadsheet_text(text) == text


def test_tsv_keeps_cells_whole_and_numbers_plain(tmp_path):
    table = pd.DataFrame({"=name": ["a\tb\n=c", "=d", None], "Change": [-1.5, np.nan, 2.0]})
    write_tsv(table, tmp_path / "table.tsv")
    with open(tmp_path / "table.tsv", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    assert rows == [["'=name", "Change"], ["a\tb\n=c", "-1.5"], ["'=d", ""], ["", "2"]]


def test_metadata_keeps_its_ids_and_hides_none_as_a_comment(tmp_path):
    table = pd.DataFrame({"Feature ID": ["001", "1e5", "#7", "=A1"], "Nearest": "002"})
    write_tsv(table, tmp_path / "table.tsv", is_metadata=True)
    assert Metadata.load(str(tmp_path / "table.tsv")).ids == ("001", "1e5", "'#7", "'=A1")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("97", ["a"]),
        ("1,200", ["b"]),
        ("1200 b", ["b"]),
        ("identity<97", ["b"]),
        ("Identity >= 96.5", ["a", "b"]),
        ("reads=5", ["a"]),
    ],
)
def test_numbers_are_searched_and_compared(query, found, open_page, tmp_path):
    rows = [("a", 97.3, 5), ("b", 96.5, 1200), *[("c", np.nan, 197)] * 20]
    page = Page("Table", "")
    page.table("hits", pd.DataFrame(rows, columns=["ID", "Identity (%)", "Reads"]), "Hits")
    tab = open_page(written(page, tmp_path))
    tab.fill("#hits input", query)
    assert column(tab, "hits", 1) == found


def test_a_lineage_is_whole_in_view_however_wide_the_table(open_page, tmp_path):
    lineage = ";".join(["f__Saccharomycetales_fam_Incertae_sedis"] * 8)
    table = pd.DataFrame({**{f"Column{n}": [1.0] for n in range(30)}, "Taxon": lineage})
    page = Page("Table", "")
    page.table("wide", table, "Wide")
    tab = open_page(written(page, tmp_path))
    frame, text = tab.locator(".scroll"), tab.get_by_text(lineage)
    for scrolled in (0, 500):
        frame.evaluate("(frame, by) => frame.scrollLeft = by", scrolled)
        outer, inner = frame.bounding_box(), text.bounding_box()
        assert 0 <= inner["x"] - outer["x"] <= outer["width"] - inner["width"]


def test_a_section_link_holds_while_blocks_are_still_drawn(open_page, tmp_path):
    page = Page("Sections", "")
    for number in range(12):
        page.section(f"Part {number}")
        page.figure(f"figure-{number}", bar_chart([1], y=[1]), "")
        page.table(f"table-{number}", pd.DataFrame({"N": range(15)}), "Numbers")
    tab = open_page(written(page, tmp_path))
    # Without the browser's own anchoring, which Safari lacks.
    tab.add_init_script(
        """addEventListener("DOMContentLoaded", () => {
            document.body.style.overflowAnchor = "none";
            document.querySelectorAll("nav a")[8].click();
        })"""
    )
    tab.reload()
    tab.wait_for_function("document.querySelectorAll('[data-state=drawn]').length === 24")
    assert tab.locator("h2", has_text="Part 8").bounding_box()["y"] == pytest.approx(0, abs=2)
