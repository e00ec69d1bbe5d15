"""curate-reference: prepare a reference as the papers did."""

import logging
from typing import Any

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.reference.curation import GROUPINGS, LARGER_GROUPS, CurationSettings, curate
from q2_its2vec.core.reference.downloads import Labelled
from q2_its2vec.core.sequences.fasta import read_batches
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.actions.split_reference import write_reference
from q2_its2vec.plugin.compat import Bool, Choices, Int, Metadata, Range, Str, framework
from q2_its2vec.plugin.parameters import RANDOM_STATE, Parameter, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.curation_report import CurationReport
from q2_its2vec.plugin.types.feature_data import read_taxonomy

_DEFAULT = CurationSettings()
log = logging.getLogger(__name__)


def curate_reference(
    sequences: DNAFASTAFormat,
    taxonomy: TSVTaxonomyFormat,
    exclude: DNAFASTAFormat = None,
    drop_unidentified: bool = _DEFAULT.drop_unidentified,
    drop_incertae_sedis: bool = _DEFAULT.drop_incertae_sedis,
    drop_nonstandard_bases: bool = _DEFAULT.drop_nonstandard_bases,
    group_by: str = _DEFAULT.group_by,
    min_group_size: int = _DEFAULT.min_group_size,
    max_group_size: int | None = _DEFAULT.max_group_size,
    larger_groups: str = _DEFAULT.larger_groups,
    random_state: int = _DEFAULT.random_state,
    remove: Metadata = None,  # type: ignore[valid-type]
) -> (DNAFASTAFormat, TSVTaxonomyFormat, Metadata):  # type: ignore[syntax]
    settings = CurationSettings(
        drop_unidentified=drop_unidentified,
        drop_incertae_sedis=drop_incertae_sedis,
        drop_nonstandard_bases=drop_nonstandard_bases,
        group_by=group_by,
        min_group_size=min_group_size,
        max_group_size=max_group_size,
        larger_groups=larger_groups,
        random_state=random_state,
    )
    lineages = read_taxonomy(taxonomy)[TAXON].to_dict()
    barred = None if exclude is None else read_batches(str(exclude))
    unwanted = None if remove is None else Metadata.to_dataframe(remove).index.tolist()
    kept, steps = curate(read_batches(str(sequences)), lineages, settings, barred, unwanted)
    for step in steps:
        log.info("%s: %d removed, %d left", step.reason, step.removed, step.remaining)
    batches = (
        batch.take([row for row, name in enumerate(batch.ids) if name in kept])
        for batch in read_batches(str(sequences))
    )
    files = write_reference(Labelled(part, [kept[n] for n in part.ids]) for part in batches)
    report = pd.DataFrame(steps).set_index("step").rename_axis("id")
    return *files, Metadata(report.rename(columns=lambda name: name.replace("_", " ")))


def itsset_5(use: Any) -> None:
    sequences, taxonomy = examples.reference(use)
    sizes = {"min_group_size": 5, "max_group_size": 5, "larger_groups": "drop"}
    *_, report = use.action(
        use.UsageAction("its2vec", "curate_reference"),
        use.UsageInputs(sequences=sequences, taxonomy=taxonomy, **sizes),
        use.UsageOutputNames(
            curated_sequences="itsset_seqs", curated_taxonomy="itsset_taxonomy", report="report"
        ),
    )
    report.assert_has_line_matching("report.tsv", r"large-groups\tIn a group of more than 5\t.*")


_SIZE = Int % Range(1, None)
_PARAMETERS = {
    "drop_unidentified": Parameter(
        Bool, "Drop records with no species name, such as s__unidentified and s__Russula_sp."
    ),
    "drop_incertae_sedis": Parameter(
        Bool, "Drop records that are incertae sedis at any rank, even if their species is named."
    ),
    "drop_nonstandard_bases": Parameter(Bool, "Drop records with a base other than A, C, G or T."),
    "group_by": Parameter(
        Str % Choices(GROUPINGS),
        'What makes a group. "auto" takes the species hypothesis in the lineage or ID, and the '
        'species for records without one. "hypothesis" drops such records, and gives each '
        "hypothesis its commonest lineage, so that it is one class as in the papers.",
    ),
    "min_group_size": Parameter(_SIZE, "Drop groups with fewer records than this."),
    "max_group_size": Parameter(_SIZE, "The most records that a group may have. Default: any."),
    "larger_groups": Parameter(
        Str % Choices(LARGER_GROUPS),
        "Whether a group above the maximum is sampled down to it, or dropped whole.",
    ),
    "random_state": RANDOM_STATE,
    "remove": Parameter(
        framework.plugin.Metadata,
        "Drop the records with these IDs, such as summarize-classifier's table of doubtful labels. "
        "Add --p-no-drop-unidentified to drop nothing else.",
    ),
}

plugin.methods.register_function(
    function=curate_reference,
    inputs={
        "sequences": FeatureData[Sequence],
        "taxonomy": FeatureData[Taxonomy],
        "exclude": FeatureData[Sequence],
    },
    outputs=[
        ("curated_sequences", FeatureData[Sequence]),
        ("curated_taxonomy", FeatureData[Taxonomy]),
        ("report", CurationReport),
    ],
    **registration(_PARAMETERS),
    input_descriptions={
        "sequences": "Reference sequences.",
        "taxonomy": "A lineage for every reference sequence.",
        "exclude": (
            "Drop records that share an ID or their sequence with one of these. Give a training "
            "set here to draw a test set that is disjoint from it."
        ),
    },
    output_descriptions={
        "curated_sequences": "The sequences that were kept, in their order.",
        "curated_taxonomy": "Their lineages.",
        "report": "What each step removed, and why. `qiime metadata tabulate` shows it.",
    },
    name="Filter and balance a reference",
    description=(
        "Drop doubtful records, group the rest by species hypothesis or species, and even out "
        "the groups, as the Its2vec and HFTC papers did. The defaults lose no named species. "
        "fit-classifier does not need this step."
    ),
    examples={"itsset_5": itsset_5},
)
