import biom
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix, OrdinationResults
from skbio.stats.ordination import pcoa

from q2_its2vec.core.classifier import Classifier, learn_embedding
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings, FitSettings
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.plugin.compat import Artifact, Metadata, ValidationError
from q2_its2vec.plugin.plugin_setup import plugin

ODD_PHYLUM = "<b>A&B</b>"
ODD_IDS = ["001", "NA", "=1+1", "<i>x</i>"]


def run(action, **arguments):
    return plugin.actions[action](**arguments)


def table_of(tab, name):
    """A table's first page as shown, by column."""
    header = tab.locator(f"#{name} th").all_text_contents()
    cells = tab.locator(f"#{name} td").all_text_contents()
    return {column: cells[number :: len(header)] for number, column in enumerate(header)}


def notes(tab):
    return " ".join(tab.locator(".note").all_text_contents())


@pytest.fixture(scope="module")
def reference(simulated):
    """With an odd name, two species that share a sequence, and one wrong genus."""
    sequences, lineages = simulated
    phylum = lineages[0].split(";")[1]
    lineages = [lineage.replace(phylum, f"p__{ODD_PHYLUM}") for lineage in lineages]
    extra = Sequences.from_strings(sequences.strings()[:1], ["impostor"])
    wrong = lineages[3].rsplit(";", 2)[0] + ";g__Falsa;s__Falsa_una"
    stray = Sequences.from_strings(["ACGT" + sequences.strings()[3][8:]], ["stray"])
    return Sequences.concatenate([sequences, extra, stray]), [*lineages, lineages[0] + "2", wrong]


def fitted(reference, method, **settings):
    classifier = Classifier.fit(*reference, FitSettings.resolve(method, **settings))
    return Artifact.import_data("HFTClassifier", classifier)


@pytest.fixture(scope="module")
def classifier(reference):
    return fitted(reference, "verified")


@pytest.fixture(scope="module")
def reads(simulated):
    """A known species, two that are far from any reference, and one that is not ITS."""
    known = simulate_reads(*simulated, 1, divergence=0)[0].strings()
    distant = simulate_reads(*simulated, 2, divergence=0.1, seed=1)[0].strings()
    sequences = Sequences.from_strings([*known, *distant, "N" * 200], ODD_IDS)
    return Artifact.import_data("FeatureData[Sequence]", sequences)


def test_the_default_classifier_shows_its_accuracy_and_weak_spots(classifier, open_page):
    tab = open_page(run("summarize_classifier", classifier=classifier).visualization)
    assert table_of(tab, "ranks")["Taxa"][-1] == "52"
    assert ODD_PHYLUM in tab.locator("#largest-taxa .ytick text").all_text_contents()
    assert {"ITS1", "ITS2"} <= set(
        tab.locator("#expected-accuracy .legendtext").all_text_contents()
    )
    assert set(table_of(tab, "indistinguishable-species")["Example reference"]) & {
        "ref1",
        "impostor",
    }
    with tab.expect_download() as saved:
        tab.click("#doubtful-labels a")
    assert "stray" in Metadata.load(str(saved.value.path())).ids


@pytest.mark.parametrize("method", ["its2vec", "hftc"])
def test_a_papers_classifier_says_what_it_lacks(method, reference, open_page):
    artifact = fitted(reference, method, features="frequency", k=3, k_higher=3, trees=2)
    tab = open_page(run("summarize_classifier", classifier=artifact).visualization)
    names = [forest["name"] for forest in artifact.view(Classifier).model.sub_classifiers()]
    drawn = [name.strip() for name in tab.locator("#hierarchy .textpoint").all_text_contents()]
    assert "none is left to test them on" in notes(tab)
    assert ("no hierarchy" in notes(tab)) == (method == "its2vec")
    assert drawn == (names if method == "hftc" else [])


def test_a_classification_is_listed_with_its_evidence(classifier, reads, open_page):
    counts = biom.Table(np.array([[60, 0], [5, 5], [0, 20], [10, 0]]), ODD_IDS, ["<u>a</u>", "02"])
    (page,) = run(
        "summarize_classification",
        classification=run("classify", reads=reads, classifier=classifier, novelty=0.4)[0],
        table=Artifact.import_data("FeatureTable[Frequency]", counts),
    )
    tab = open_page(page)
    *facts, estimated, assumed = tab.locator(".facts dd").all_text_contents()
    assert facts == ["4", "25.0%", "60.0%", "2", "1"]
    assert assumed == "40%" and 35 < int(estimated[:-1]) < 60
    assert tab.locator("#samples .ytick text").all_text_contents() == ["<u>a</u>", "02"]
    assert Stop.TOO_SHORT.meaning in tab.text_content("#stop-reasons tbody")
    assert table_of(tab, "unassigned")["Feature ID"] == ["<i>x</i>"]
    new = table_of(tab, "likely-new-species")
    assert (new["Feature ID"], new["Abundance"]) == (["=1+1", "NA"], ["20", "10"])
    assert table_of(tab, "new-species-groups")["Abundance"] == ["20", "10"]
    tab.click("#likely-new-species summary")
    with tab.expect_download() as saved:
        tab.click("#likely-new-species a")
    rows = pd.read_csv(saved.value.path(), sep="\t", na_filter=False)
    assert rows["Feature ID"].tolist() == ["'=1+1", "NA"]
    assert rows["Nearest reference"].tolist() == new["Nearest reference"]


@pytest.mark.parametrize(
    ("lineages", "short"),
    [
        (["k__F; g__A; s__A_x", "k__F; g__A; s__", "k__F;__;__"], ["b", "c"]),
        (["Unassigned"] * 3, []),
    ],
)
def test_another_classifiers_output_claims_no_new_species(lineages, short, open_page):
    ids = pd.Index(list("abc"), name="Feature ID")
    table = pd.DataFrame({"Taxon": lineages, "Consensus": 1.0}, ids)
    taxonomy = Artifact.import_data("FeatureData[Taxonomy]", table)
    tab = open_page(run("summarize_classification", classification=taxonomy).visualization)
    assert "holds no identities" in notes(tab)
    assert table_of(tab, "short-of-species").get("Feature ID", []) == short


def test_chosen_reads_are_inspected_one_at_a_time(classifier, reads, open_page):
    ids = pd.Index([*ODD_IDS, "absent"], name="id")
    metadata = Metadata(pd.DataFrame({"look": ["yes", "no", "yes", "yes", "yes"]}, ids))
    inputs = {"reads": reads, "classifier": classifier}
    (page,) = run("inspect_reads", **inputs, metadata=metadata, where="look='yes'", novelty=0.99)
    tab = open_page(page)
    assert tab.locator("#read option").all_text_contents() == ["001", "=1+1", "<i>x</i>"]
    assert "not among the reads: 'absent'" in notes(tab)
    named = classifier.view(Classifier).classify(reads.view(Sequences), novelty=0.99)
    assert tab.text_content(".evidence dd") == named["Taxon"]["001"]
    assert f"species {named['Confidence (species)']['001']:.2f}" in tab.text_content(".evidence")
    assert named["Nearest reference"]["001"] in tab.text_content(".card tbody tr")
    assert "ITS2" in tab.locator(".layout b").all_text_contents()

    tab.click("#read .next")
    tab.wait_for_selector(".card .note >> text=No reference is within")
    assert tab.locator(".alignment mark").count() > 10
    tab.click("#reads td:text('<i>x</i>')")
    tab.wait_for_selector(".card >> text=No reference aligns")


def test_a_choice_of_reads_that_cannot_be_shown_is_refused(classifier, reads):
    metadata = Metadata(pd.DataFrame({"n": [1]}, pd.Index(["absent"], name="id")))
    many = Sequences.from_strings(["ACGT"] * 5001)
    for message, arguments in {
        "give --m-metadata-file too": {"where": "n=1"},
        "No row of the metadata": {"metadata": metadata, "where": "n=2"},
        "None of the chosen IDs": {"metadata": metadata},
        "limit of 5,000": {"reads": Artifact.import_data("FeatureData[Sequence]", many)},
    }.items():
        with pytest.raises(InputError, match=message):
            run("inspect_reads", **{"reads": reads, "classifier": classifier} | arguments)


def test_the_map_accounts_for_every_read(classifier, reads, open_page):
    tab = open_page(run("embed_map", reads=reads, classifier=classifier).visualization)
    assert tab.locator("h2").all_text_contents() == ["ITS2"]
    assert table_of(tab, "points-1")["Feature ID"][:3] == ODD_IDS[:3]
    assert table_of(tab, "unmapped")["Feature ID"] == ODD_IDS[3:]
    tab.select_option("#map-1 select", "phylum")
    tab.wait_for_selector("#map-1 .legendtitletext >> text=Phylum")
    assert ODD_PHYLUM in tab.locator("#map-1 .legendtext").all_text_contents()


def test_a_read_is_hovered_above_its_reference_and_the_legend_hides_it(
    classifier, reads, open_page
):
    tab = open_page(run("embed_map", reads=reads, classifier=classifier).visualization)
    # Each read is moved onto a reference.
    tab.evaluate(
        """() => {
            const plot = document.querySelector("#map-1 .plot");
            const under = plot.data.find(({meta, x}) => meta[1] === "Reference" && x.length);
            for (const trace of plot.data.filter((trace) => trace.meta[1] === "Read")) {
                trace.x.fill(under.x[0]);
                trace.y.fill(under.y[0]);
            }
            return Plotly.redraw(plot).then(() => null);
        }"""
    )
    points = tab.locator("#map-1 .scatterlayer .point")
    points.last.hover(force=True)
    assert "Read " in tab.text_content("#map-1 .hovertext")

    drawn = points.count()
    for entry, left in (("Reference", 3), ("Read", 0), ("Reference", drawn - 3)):
        tab.locator("#map-1 .traces", has_text=entry).locator(".legendtoggle").click()
        tab.wait_for_function(
            "n => document.querySelectorAll('#map-1 .scatterlayer .point').length === n", arg=left
        )


def test_a_map_of_a_sample_says_so(classifier, reads, open_page):
    (page,) = run("embed_map", reads=reads, classifier=classifier, max_reads=2)
    assert "A random 2 of the reads" in notes(open_page(page))


def test_vectors_serve_as_metadata_distances_and_ordination(simulated):
    embedding = learn_embedding(simulated[0], EmbeddingSettings.resolve(k=5, epochs=1), 1)
    sequences = Sequences.from_strings(simulated[0].strings()[::38], ODD_IDS)
    vectors, ordination = run(
        "embed",
        sequences=Artifact.import_data("FeatureData[Sequence]", sequences),
        embedding=Artifact.import_data("KmerEmbedding", embedding),
    )
    metadata = vectors.view(Metadata).to_dataframe()
    assert metadata.index.tolist() == ODD_IDS
    np.testing.assert_allclose(metadata, embedding.transform(sequences), rtol=1e-6)

    distances = run("embed_distances", vectors=vectors).distance_matrix.view(DistanceMatrix)
    assert list(distances.ids) == ODD_IDS
    np.testing.assert_allclose(distances.condensed_form(), pdist(metadata))
    ours, theirs = ordination.view(OrdinationResults), pcoa(distances)
    assert ours.samples.index.tolist() == ODD_IDS
    np.testing.assert_allclose(ours.eigvals, theirs.eigvals, rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(ours.samples.abs(), theirs.samples.abs(), atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "id\tV1\na\t1\n",
        "Feature ID\tV1\na\tx\n",
        "Feature ID\tV1\na\t1\na\t2\n",
        "Feature ID\tV1\n",
    ],
)
def test_a_faulty_table_of_vectors_is_refused(text, tmp_path):
    (tmp_path / "vectors.tsv").write_text(text)
    with pytest.raises(ValidationError, match="table of vectors"):
        Artifact.import_data("FeatureData[SequenceVector]", tmp_path / "vectors.tsv")
