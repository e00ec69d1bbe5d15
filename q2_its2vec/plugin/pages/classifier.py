"""The page of summarize-classifier."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import UNUSED, shown
from q2_its2vec.core.step1_spacers.spacers import Spacers
from q2_its2vec.core.step2_search.searcher import nearest_others
from q2_its2vec.core.summaries import audit
from q2_its2vec.core.summaries.makeup import COVERAGES, coverages, rank_table, taxon_table
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.plugin.pages.bars import bars, histogram, with_values
from q2_its2vec.plugin.pages.figures import BLUE, GREEN, GREY, ORANGE, VERMILION
from q2_its2vec.plugin.pages.model import add_expected_accuracy, add_sub_classifiers
from q2_its2vec.plugin.pages.page import Page
from q2_its2vec.plugin.pages.reconciled import add_reconciled

_TAXA_SHOWN = 12
_LENGTH_BINS = 50
_REMOVAL = """\
qiime its2vec curate-reference \\
  --i-sequences ref-seqs.qza --i-taxonomy ref-taxonomy.qza \\
  --m-remove-file doubtful-labels.tsv --p-no-drop-unidentified \\
  --output-dir curated"""


def classifier_page(classifier: Classifier, n_jobs: int) -> Page:
    """Show what a classifier was fitted on, what to expect of it, and where it is weak."""
    reference = classifier.reference
    page = Page(
        "Classifier summary",
        "What this classifier was fitted on, how often to expect right names from it, and where "
        "its reference is weak. Placeholders such as 'unidentified' do not count as names.",
    )
    spacers = reference.spacers
    taxa = taxon_table(reference)
    rank_names = reference.taxonomy.rank_names
    species = rank_names[species_rank(rank_names)]
    doubtful = audit.doubtful_labels(reference, *nearest_others(reference, n_jobs))
    page.facts(
        {
            "Method": classifier.settings.method,
            "References": f"{len(reference.nodes):,}",
            f"Named {species}": f"{(taxa['Rank'] == species).sum():,}",
            "Median length": f"{np.median(reference.sequences.lengths):,.0f}",
            "Doubtful labels": f"{len(doubtful):,}",
        }
    )
    _add_makeup(page, reference, taxa)
    _add_lengths(page, reference.sequences.lengths, coverages(spacers))
    add_expected_accuracy(page, classifier)
    add_sub_classifiers(page, classifier)
    _add_twins(page, reference, spacers)
    _add_doubtful(page, doubtful)
    add_reconciled(page, classifier.reconciliation)
    _add_settings(page, classifier)
    return page


def _add_makeup(page: Page, reference: Reference, taxa: pd.DataFrame) -> None:
    page.section("Reference")
    decimals = {"Median sequences a taxon": 1, "Sequences named (%)": 1}
    page.table("ranks", rank_table(taxa, len(reference.nodes)), "Make-up by rank", decimals)
    largest = {
        rank: rows.head(_TAXA_SHOWN).set_index("Name")
        for rank, rows in taxa.groupby("Rank", sort=False)
    }
    views = {}
    # The highest rank is mostly one taxon, so it comes last.
    for rank in [*largest][1:] + [*largest][:1]:
        sizes = largest[rank][["Sequences", "Species"]]
        sizes = sizes if sizes["Species"].max() > 1 else sizes[["Sequences"]]
        views[rank] = with_values(bars(sizes, [BLUE, ORANGE], "Count", "group", rank), ",")
    caption = f"The largest taxa of a rank ({_TAXA_SHOWN} at most): sequences and named species."
    page.views("largest-taxa", views, caption, chooser="Rank")
    page.table("taxa", taxa, "Every taxon: look up whether the reference has yours", folded=True)


def _add_lengths(page: Page, lengths: np.ndarray, covered: np.ndarray) -> None:
    low, high = np.percentile(lengths, [0.1, 99.9]).round()
    step = 1 + (high - low) // _LENGTH_BINS
    groups = {
        f"{name} ({(covered == code).sum():,})": (lengths[covered == code].clip(low, high), colour)
        for code, (name, colour) in enumerate(
            zip(COVERAGES, (GREY, GREEN, ORANGE, BLUE), strict=True)
        )
    }
    edges = np.arange(low, high + step + 1, step) - 0.5
    caption = (
        "The references' lengths, and the spacers that they cover, as found by the conserved ends "
        "of 18S, 5.8S and 28S. The outermost bars include the most extreme 0.1%."
    )
    page.figure("lengths", histogram(groups, edges, "Length (bases)", "References"), caption)


def _add_twins(page: Page, reference: Reference, spacers: Spacers) -> None:
    page.section(
        "Species that ITS cannot tell apart",
        "Species whose references have the same spacers, base for base. No classifier can choose "
        "between them by that region. Synonyms and wrong labels show up here too.",
    )
    regions, groups = audit.twin_species(reference, spacers)
    if groups.empty:
        page.note("No two named species share a sequence in any region.")
        return
    counts = regions.set_index("Region")
    shares = counts[["Share every sequence", "Share some sequences"]].div(counts["Species"], axis=0)
    figure = bars(100 * shares, [VERMILION, ORANGE], "Named species (%)")
    page.figure("shared", figure, "Species that share their sequences with another, by region.")
    page.table("shared-by-region", regions, "Species that share sequences, by region", folded=True)
    page.table("indistinguishable-species", groups, "Groups of species with one sequence")


def _add_doubtful(page: Page, doubtful: pd.DataFrame) -> None:
    page.section(
        "Doubtful labels",
        "References whose label disagrees with their neighbours: the nearest has another name, "
        f"which at least {audit.FEWEST_DISSENTERS} and {audit.DISSENTING_SHARE:.0%} of the close "
        f"ones share. Close means spacers {audit.CLOSE_FOR_SPECIES:.0%} identical for a species, "
        f"{audit.CLOSE_FOR_GENUS:.0%} for a genus and {audit.CLOSE_FOR_HIGHER:.0%} above. Either "
        "side may be the wrong one, or the two names may be synonyms.",
    )
    if doubtful.empty:
        page.note("No reference's label disagrees with its close neighbours.")
    else:
        caption = "References, by the highest rank at which they disagree"
        page.table("doubtful-labels", doubtful, caption, {"Identity (%)": 1}, is_metadata=True)
        page.note(
            "The download is QIIME 2 metadata. Delete the rows that you trust, remove the rest "
            "from the reference with this command, and fit again."
        )
        page.code(_REMOVAL)


def _add_settings(page: Page, classifier: Classifier) -> None:
    page.section("Settings")
    unused = UNUSED[classifier.settings.method]
    settings = {
        key: value for key, value in asdict(classifier.settings).items() if key not in unused
    }
    settings["class weights"] = "none" if classifier.weights is None else "given"
    values = ["auto" if value is None else shown(value) for value in settings.values()]
    table = pd.DataFrame({"Setting": list(settings), "Value": values})
    page.table("settings", table, "What it was fitted with", folded=True)
