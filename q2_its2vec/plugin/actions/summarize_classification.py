"""summarize-classification: see how deep reads were named, and which were not."""

from typing import Any

import biom
import numpy as np
from q2_types.feature_data import FeatureData, Taxonomy, TSVTaxonomyFormat
from q2_types.feature_table import FeatureTable, Frequency

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.plugin.compat import Artifact, Float, Range
from q2_its2vec.plugin.parameters import Parameter, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.feature_data import read_taxonomy

_FEATURES = 20


def summarize_classification(
    output_dir: str,
    classification: TSVTaxonomyFormat,
    table: biom.Table = None,
    new_species_identity: float = 97.0,
) -> None:
    from q2_its2vec.core.summaries.depth import Depths
    from q2_its2vec.plugin.pages.classification import classification_page

    depths = Depths.of(read_taxonomy(classification))
    if table is not None:
        features, samples = (table.ids(axis).tolist() for axis in ("observation", "sample"))
        depths = depths.with_table(table.matrix_data, features, samples)
    classification_page(depths, new_species_identity).write(output_dir)


def _taxonomy() -> Any:
    reference = simulate_reference(n_species=20, strains=5)
    reads, _ = simulate_reads(*reference, n_reads=_FEATURES, divergence=0.02)
    named = Classifier.fit(*reference, FitSettings.resolve()).classify(reads)
    return Artifact.import_data("FeatureData[Taxonomy]", named)


def _table() -> Any:
    counts = np.random.default_rng(0).geometric(0.02, (_FEATURES, 3))
    features = [f"read{number + 1}" for number in range(_FEATURES)]
    table = biom.Table(counts, features, ["litter", "root", "soil"])
    return Artifact.import_data("FeatureTable[Frequency]", table)


def depth_of_names(use: Any) -> None:
    (page,) = use.action(
        use.UsageAction("its2vec", "summarize_classification"),
        use.UsageInputs(
            classification=use.init_artifact("taxonomy", _taxonomy),
            table=use.init_artifact("table", _table),
        ),
        use.UsageOutputNames(visualization="taxonomy_summary"),
    )
    page.assert_output_type("Visualization")


_IDENTITY = Parameter(
    Float % Range(0, 100, inclusive_end=True),
    "A feature without a species is listed as likely new if its percent identity to the nearest "
    "reference is below this.",
)

plugin.visualizers.register_function(
    function=summarize_classification,
    inputs={"classification": FeatureData[Taxonomy], "table": FeatureTable[Frequency]},
    **registration({"new_species_identity": _IDENTITY}),
    input_descriptions={
        "classification": "The output of classify, whose evidence is shown, or of any classifier.",
        "table": "With it, features are also weighed by abundance, overall and in each sample.",
    },
    name="Summarize a classification",
    description=(
        "Show how deep the features were named and why their names stop, and list the likely new "
        "species and the unassigned, each with its evidence."
    ),
    examples={"depth_of_names": depth_of_names},
)
