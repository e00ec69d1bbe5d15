"""evaluate-classification, cross-validate and tune, from artifacts to what a browser shows."""

import shlex

import pandas as pd
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.plugin.compat import Artifact
from q2_its2vec.plugin.pages.design import fit_options
from q2_its2vec.plugin.plugin_setup import plugin

QUICK = {"epochs": 1, "dimensions": 16, "folds": 2}
ROOTS = "k__Fungi;p__Ascomycota;c__Eurotiomycetes;o__Eurotiales"
MARKUP = "<b>=1+1</b>"
FAMILY = f"{ROOTS};f__Aspergillaceae"
TRUTH = {
    "001": f"{FAMILY};g__Aspergillus;s__Aspergillus_niger",
    "NA": f"{FAMILY};g__Aspergillus;s__Aspergillus_niger",
    "1e5": f"{FAMILY};g__{MARKUP};s__unidentified",
    "x": "k__Fungi;p__Basidiomycota;c__unidentified;o__Agaricales",
}


@pytest.fixture
def taxonomy(tmp_path):
    def make(lineages, **columns):
        table = pd.DataFrame({"Feature ID": lineages.keys(), "Taxon": lineages.values(), **columns})
        table.to_csv(tmp_path / "taxonomy.tsv", sep="\t", index=False)
        return Artifact.import_data("FeatureData[Taxonomy]", str(tmp_path / "taxonomy.tsv"))

    return make


@pytest.fixture
def reference(simulated, taxonomy):
    sequences, lineages = simulated
    reads = Artifact.import_data("FeatureData[Sequence]", sequences)
    return reads, taxonomy(dict(zip(sequences.ids, lineages, strict=True)))


def download(visualization, name):
    index = visualization.get_index_paths(relative=False)["html"]
    return pd.read_csv(index.replace("index.html", f"{name}.tsv"), sep="\t")


def ticks(tab, figure, axis):
    return tab.locator(f"#{figure} .{axis}tick text").all_text_contents()


def click_count(tab, figure, count):
    cell = tab.locator(f"#{figure} .heatmap-label text", has_text=count).first
    cell.scroll_into_view_if_needed()
    box = cell.bounding_box()
    tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    hover = tab.locator(f"#{figure} .hovertext").text_content()
    before = tab.locator(f"#{figure} select").input_value()
    tab.mouse.down()
    tab.mouse.up()
    tab.wait_for_function(f"v => document.querySelector('#{figure} select').value != v", arg=before)
    return hover


def test_classifiers_side_by_side_from_phyla_down_to_genera(taxonomy, open_page):
    mistaken = TRUTH | {"NA": TRUTH["1e5"], "x": "Unassigned", "extra": "k__Fungi"}
    shuffled = dict(reversed(mistaken.items()))
    observed = [taxonomy(shuffled, Consensus=[1, 0, 0.95, 0.75, 0.95]), taxonomy(TRUTH)]
    (page,) = plugin.actions["evaluate_classification"](
        taxonomy(TRUTH), observed, labels=[MARKUP, "perfect"]
    )
    metrics = download(page, "metrics").set_index(["Rank", "Classifier"])["Accuracy"]
    assert metrics["genus"].to_dict() == {MARKUP: pytest.approx(66.6667), "perfect": 100}
    assert download(page, "reliability-bins")[["Reads", "Right"]].values.tolist() == [
        [1, 0],
        [2, 1],
    ]

    tab = open_page(page)
    assert tab.locator("#measures .legendtext").all_text_contents() == [MARKUP, "perfect"]
    notes = " ".join(tab.locator(".note").all_text_contents())
    assert "no expected lineage: 'extra'" in notes and "perfect gives no name with a conf" in notes
    assert ticks(tab, "confusion-1", "x") == ["Ascomycota", "Basidiomycota", "No name"]
    assert click_count(tab, "confusion-1", "3") == "100% of Ascomycotagiven Ascomycota"
    tab.select_option("#confusion-1 select", "Eurotiales")
    click_count(tab, "confusion-1", "3")
    assert ticks(tab, "confusion-1", "y") == [MARKUP, "Aspergillus"]
    counts = tab.evaluate("document.querySelector('#confusion-1 .plot').data[0].text")
    assert counts == [["1", "", ""], ["1", "1", ""]]
    assert MARKUP in tab.locator("#wrong-names tbody").text_content()


def test_a_crowded_family_is_split_and_every_read_is_in_a_cell(taxonomy, open_page):
    truth = {f"r{n}": f"{FAMILY};g__G{n:02}" for n in range(40)}
    answers = {f"r{n}": f"{FAMILY};g__G{39 - n:02}" for n in range(40)}
    (page,) = plugin.actions["evaluate_classification"](taxonomy(truth), [taxonomy(answers)])
    tab, reads = open_page(page), 0
    for view in ("Aspergillaceae, G00 to G24", "Aspergillaceae, G25 to G39"):
        tab.select_option("#confusion-1 select", view)
        assert "Other taxa" in ticks(tab, "confusion-1", "x")
        counts = tab.evaluate("document.querySelector('#confusion-1 .plot').data[0].text.flat()")
        reads += sum(int(count or 0) for count in counts)
    assert reads == 40
    tab.click("#confusion-1 button:text('G00 to G24')")
    assert ticks(tab, "confusion-1", "y")[0] == "G00"


def test_clicks_reach_a_genus_that_has_no_family(taxonomy, open_page):
    candida = f"{ROOTS};f__Eurotiales_fam_Incertae_sedis;g__Candida"
    truth = {"a": TRUTH["001"], "b": candida, "c": candida, "d": f"{ROOTS}2"}
    answers = truth | {"b": TRUTH["001"]}
    (page,) = plugin.actions["evaluate_classification"](taxonomy(truth), [taxonomy(answers)])
    tab = open_page(page)
    click_count(tab, "confusion-1", "3")
    assert ticks(tab, "confusion-1", "y") == ["Aspergillaceae", "Candida"]
    assert ticks(tab, "confused-genera", "y") == ["Candida as Aspergillus"]


def test_names_are_withdrawn_by_the_confidence_at_their_own_rank(taxonomy, open_page):
    truth = dict.fromkeys("abc", TRUTH["001"])
    answers = truth | {"c": f"{FAMILY};g__Penicillium;s__Penicillium_rubens"}
    deepest = {"Confidence": [0.9, 0.75, 0.8]}
    by_rank = deepest | {"Confidence (genus)": [1, 1, 0.85]}
    observed = [taxonomy(answers, **by_rank), taxonomy(answers, **deepest)]
    (page,) = plugin.actions["evaluate_classification"](taxonomy(truth), observed)
    assert set(download(page, "names-given")["Given names right (%)"]) == {66.6667}
    curves = download(page, "names-by-confidence").query("Rank == 'genus' and Confidence == 0.9")
    assert curves[["Right", "Wrong"]].values.tolist() == [[2, 0], [1, 0]]

    tab = open_page(page)
    dashes = "document.querySelector('#right-and-wrong .plot').data.map(t => t.line.dash)"
    assert tab.evaluate(dashes) == ["solid", "solid"]
    tab.select_option("#right-and-wrong select", "genus")
    assert tab.evaluate(dashes) == ["solid", "dash"]


def test_missing_answers_and_wrong_labels_are_refused(taxonomy):
    evaluate, truth = plugin.actions["evaluate_classification"], taxonomy(TRUTH)
    with pytest.raises(InputError, match="no answer for some expected IDs: '001', 'NA', '1e5'"):
        evaluate(truth, [taxonomy({"x": "k__Fungi", "1": "k__Fungi"})])
    with pytest.raises(InputError, match="Give 2 different labels"):
        evaluate(truth, [truth, truth], labels=["same", "same"])


def test_cross_validation_of_two_methods_on_primers(reference, open_page):
    primers = {"forward_primer": "GTGARTCATCGAATCTTTG", "reverse_primer": "TCCTCCGCTTATTGATATGC"}
    (page,) = plugin.actions["cross_validate"](
        *reference, ["its2vec", "hftc"], confidence="disable", trees=10, **primers, **QUICK
    )
    answers = download(page, "predictions")
    right = (answers["Taxon"] == answers["Expected"]).groupby([answers.Classifier, answers.Fold])
    folds = 100 * right.mean().unstack(0)
    metrics = download(page, "metrics").set_index(["Rank", "Measure", "Classifier"]).sort_index()
    accuracy = metrics.loc["species", "Accuracy"]
    assert list(accuracy["Mean"]) == pytest.approx(list(folds.mean()), abs=1e-3)
    assert list(accuracy["SD"]) == pytest.approx(list(folds.std()), abs=1e-3)
    difference = folds["its2vec"].mean() - folds["hftc"].mean()
    assert download(page, "tukey")["Difference"][0] == pytest.approx(difference, abs=1e-3)
    assert set(download(page, "sub-classifiers")["Classifier"]) == {"hftc"}

    tab = open_page(page)
    assert ticks(tab, "methods", "x") == ["its2vec", "hftc"]
    assert tab.locator("#measures .errorbar").count() == 2 * 7
    assert tab.locator(".note", has_text="share of votes").count() == 0


def test_new_genera_with_no_name_given_still_make_a_page(reference, open_page):
    (page,) = plugin.actions["cross_validate"](
        *reference,
        ["its2vec"],
        leave_out="genera",
        confidence=1.0,
        as_published=True,
        trees=10,
        **QUICK,
    )
    genus = download(page, "outcome-counts").set_index("Rank").loc["genus"]
    assert genus["Rightly unnamed"] + genus["Over-classified"] == 150
    tab = open_page(page)
    assert tab.locator("#methods").count() == 0
    assert tab.locator(".note", has_text="share of votes").count() == 1


def test_a_command_leaves_out_what_its_method_would_refuse():
    settings = FitSettings.resolve("its2vec", k=[7, 8], k_higher=5, min_classes=3, seed=1)
    assert fit_options(settings) == ["--p-k 7 8", "--p-random-state 1"]


def test_cross_validate_refuses_verified_as_published_before_any_fold(reference, caplog):
    with caplog.at_level("INFO", "q2_its2vec"), pytest.raises(InputError, match="not from a paper"):
        plugin.actions["cross_validate"](*reference, ["hftc", "verified"], as_published=True)
    assert not caplog.messages


def test_tune_as_published_tries_the_papers_forests_and_keeps_the_option(reference, open_page):
    options = {"sweeps": ["forest"], "as_published": True} | QUICK
    (page,) = plugin.actions["tune"](*reference, "its2vec", **options)
    tab = open_page(page)
    assert sorted(map(int, ticks(tab, "forest", "y"))) == list(range(2, 11))
    assert list(map(int, ticks(tab, "forest", "x"))) == list(range(50, 501, 50))
    assert "--p-as-published \\" in tab.locator("pre").text_content()


def test_tune_ends_with_a_command_that_fits_its_winner(reference, open_page):
    grid = {"k": [3, 5], "window": [2], "max_features": ["2", "log2"], "trees": [3, 9]}
    (page,) = plugin.actions["tune"](*reference, "hftc", **grid, frequency_k=[3], **QUICK)
    tab = open_page(page)
    assert sorted(ticks(tab, "forest", "y")) == ["2", "log2"]
    tab.select_option("#k select", "Accuracy by level")
    assert tab.locator("#k .legendtext").all_text_contents() == [
        "Higher forests",
        "Species forests",
    ]

    options = {}
    for line in tab.locator("pre").text_content().split("\\\n"):
        option, *words = shlex.split(line)
        values = [int(word) if word.isdigit() else word for word in words]
        if option.startswith("--p-"):
            name = option.removeprefix("--p-").replace("-", "_")
            options[name] = values if name in ("k", "k_higher") else values[0]
    (classifier,) = plugin.actions["fit_classifier"](*reference, **options)
    assert classifier.view(Classifier).settings.method == options.pop("method") == "hftc"
    (again,) = plugin.actions["cross_validate"](
        *reference, ["hftc"], folds=2, confidence="disable", **options
    )
    best = download(page, "best").set_index("Setting").loc["Best", "Mean"]
    assert download(again, "metrics")["Mean"][0] == pytest.approx(best)
