"""evaluate-classification: score classifications against the truth."""

from functools import partial
from typing import Any

import pandas as pd
from q2_types.feature_data import FeatureData, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.evaluation.comparison import Comparison
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON
from q2_its2vec.plugin.compat import Artifact, List, Str
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.feature_data import read_taxonomy


def evaluate_classification(
    output_dir: str,
    expected_taxonomy: TSVTaxonomyFormat,
    observed_taxonomies: TSVTaxonomyFormat,
    reference_taxonomy: TSVTaxonomyFormat = None,
    labels: list[str] | None = None,
) -> None:
    from q2_its2vec.plugin.pages.evaluation import evaluation_page

    count = len(observed_taxonomies)
    names = labels or [f"Classifier {number}" for number in range(1, count + 1)]
    if not len(names) == len(set(names)) == count:
        raise InputError(f"Give {count} different labels, one a taxonomy, not {listed(names)}.")
    expected = read_taxonomy(expected_taxonomy)[TAXON]
    answers, notes = {}, []
    for name, taxonomy in zip(names, observed_taxonomies, strict=True):
        table = read_taxonomy(taxonomy)
        if len(missing := expected.index.difference(table.index, sort=False)):
            raise InputError(f"{name} has no answer for some expected IDs: {listed(missing)}.")
        if len(extra := table.index.difference(expected.index, sort=False)):
            notes.append(f"{name} also names reads with no expected lineage: {listed(extra)}.")
        answers[name] = table.loc[expected.index]
    observed = {name: list(table[TAXON]) for name, table in answers.items()}
    has_reference = reference_taxonomy is not None
    reference = list(read_taxonomy(reference_taxonomy)[TAXON]) if has_reference else None
    comparison = Comparison.build(list(expected), observed, reference)
    evaluation_page(comparison, answers, has_reference, notes).write(output_dir)


def _example_taxonomy(classified: bool) -> Any:
    sequences, lineages = simulate_reference(n_species=20, strains=3)
    reads, truth = simulate_reads(sequences, lineages)
    table = pd.DataFrame({TAXON: truth}, pd.Index(reads.ids, name=FEATURE_ID))
    if classified:
        table = Classifier.fit(sequences, lineages, FitSettings.resolve()).classify(reads)
    return Artifact.import_data("FeatureData[Taxonomy]", table)


def mock_community(use: Any) -> None:
    expected = use.init_artifact("expected", partial(_example_taxonomy, classified=False))
    observed = use.init_artifact("observed", partial(_example_taxonomy, classified=True))
    (page,) = use.action(
        use.UsageAction("its2vec", "evaluate_classification"),
        use.UsageInputs(expected_taxonomy=expected, observed_taxonomies=[observed]),
        use.UsageOutputNames(visualization="evaluation"),
    )
    page.assert_output_type("Visualization")


plugin.visualizers.register_function(
    function=evaluate_classification,
    inputs={
        "expected_taxonomy": FeatureData[Taxonomy],
        "observed_taxonomies": List[FeatureData[Taxonomy]],
        "reference_taxonomy": FeatureData[Taxonomy],
    },
    parameters={"labels": List[Str]},
    input_descriptions={
        "expected_taxonomy": "The true lineage of each read to be scored.",
        "observed_taxonomies": "The output of one classifier or several, of any plugin.",
        "reference_taxonomy": (
            "The lineages that the classifiers were fitted on, which show the reads of new taxa. "
            "Without it, over-classification is a name below the end of the expected lineage."
        ),
    },
    parameter_descriptions={"labels": "A name for each observed taxonomy, in their order."},
    name="Score classifications against the truth",
    description=(
        "Right against wrong names as the confidence varies, accuracy and other measures at each "
        "rank, a reliability diagram and the most confused taxa, for several classifiers side by "
        "side."
    ),
    citations=[citations["edgar2018accuracy"], citations["pedregosa2011sklearn"]],
    examples={"mock_community": mock_community},
)
