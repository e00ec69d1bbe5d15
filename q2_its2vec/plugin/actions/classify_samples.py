"""classify-samples: from demultiplexed reads to a table of taxa, also on a cluster."""

from collections import defaultdict
from typing import Any

import biom
import pandas as pd
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency
from q2_types.per_sample_sequences import (
    JoinedSequencesWithQuality,
    PairedEndSequencesWithQuality,
    SequencesWithQuality,
)
from q2_types.sample_data import SampleData

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.samples import tables
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.actions.classify import ARTIFACTS
from q2_its2vec.plugin.compat import (
    Collection,
    Int,
    List,
    Metadata,
    Range,
    finished,
    is_parallel,
    unannotated,
)
from q2_its2vec.plugin.parameters import (
    CLASSIFY_SAMPLES,
    DEFAULT_JOBS,
    N_JOBS,
    Parameter,
    registration,
)
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.models import HFTClassifier
from q2_its2vec.plugin.types.samples import ClassificationStats, SampleFiles

_Views = tuple[biom.Table, pd.DataFrame, Metadata]

_INPUTS = {
    "sequences": SampleData[
        SequencesWithQuality | JoinedSequencesWithQuality | PairedEndSequencesWithQuality
    ],
    "classifier": HFTClassifier,
}
_OUTPUTS = {
    "table": FeatureTable[Frequency],
    "taxonomy": FeatureData[Taxonomy],
    "stats": SampleData[ClassificationStats],
}
_PARAMETERS = {**CLASSIFY_SAMPLES, "n_jobs": N_JOBS}


@unannotated
def classify_samples(
    ctx: Any,
    sequences: Any,
    classifier: Any,
    confidence: float = DEFAULT_CONFIDENCE,
    n_jobs: int = DEFAULT_JOBS,
    num_partitions: int | None = None,
) -> Any:
    samples = sequences.view(SampleFiles)
    if not is_parallel(ctx):
        views = _classify_partition(samples, classifier.view(Classifier), confidence, n_jobs)
        return tuple(map(ctx.make_artifact, _OUTPUTS.values(), views))
    count = min(num_partitions or len(samples), len(samples))
    classify = ctx.get_action("its2vec", "_classify_partition")
    parts = [classify(sequences, classifier, confidence, n_jobs, i, count) for i in range(count)]
    outputs = [finished(list(output)) for output in zip(*parts, strict=True)]
    return tuple(ctx.get_action("its2vec", "_collate_partitions")(*outputs))


def _classify_partition(
    sequences: SampleFiles,
    classifier: Classifier,
    confidence: float = DEFAULT_CONFIDENCE,
    n_jobs: int = DEFAULT_JOBS,
    partition: int = 0,
    partitions: int = 1,
) -> (biom.Table, pd.DataFrame, Metadata):  # type: ignore[syntax]
    samples = dict(list(sequences.items())[partition::partitions])
    return _views(tables.classify_samples(samples, classifier, confidence, thread_count(n_jobs)))


def _collate_partitions(
    table: biom.Table,
    taxonomy: pd.DataFrame,
    stats: Metadata,  # type: ignore[valid-type]
) -> (biom.Table, pd.DataFrame, Metadata):  # type: ignore[syntax]
    lineages = {key: name for part in taxonomy for key, name in part[TAXON].items()}
    taxa: dict[str, dict[str, int]] = defaultdict(dict)
    for part in table:
        for feature, sample in part.nonzero():
            taxa[sample][lineages[feature]] = int(part.get_value_by_ids(feature, sample))
    rows = pd.concat(part.to_dataframe() for part in stats).sort_index()
    return _views(tables.Tables.of(taxa, rows))


def _views(result: tables.Tables) -> _Views:
    table = biom.Table(result.counts, result.taxonomy.index, result.stats.index)
    return table, result.taxonomy, Metadata(result.stats)


def noisy_reads(use: Any) -> None:
    table, taxonomy, stats = use.action(
        use.UsageAction("its2vec", "classify_samples"),
        use.UsageInputs(sequences=examples.samples(use), classifier=examples.classifier(use)),
        use.UsageOutputNames(table="table", taxonomy="taxonomy", stats="stats"),
    )
    table.assert_output_type("FeatureTable[Frequency]")
    taxonomy.assert_has_line_matching("taxonomy.tsv", r"\w+\tk__Fungi;.*;s__\w+")
    stats.assert_has_line_matching("stats.tsv", r"forest\t200\t.*")


plugin.pipelines.register_function(
    function=classify_samples,
    inputs=_INPUTS,
    outputs=list(_OUTPUTS.items()),
    input_descriptions={
        "sequences": "Demultiplexed reads of full ITS, ITS1 or ITS2, from any sequencer. Primers, "
        "adapters and barcodes may stay on, and reads may be of either strand.",
        "classifier": ARTIFACTS["input_descriptions"]["classifier"],
    },
    output_descriptions={
        "table": "Reads by taxon and sample, with every read counted, as Unassigned if need be.",
        "taxonomy": "Each feature's lineage. An ID depends on the lineage alone, so runs merge.",
        "stats": "What happened to each sample's reads, for `qiime metadata tabulate`.",
    },
    **registration(
        {
            **_PARAMETERS,
            "num_partitions": Parameter(
                Int % Range(1, None),
                "Tasks to spread the samples over under --parallel. Default: one for each sample.",
            ),
        }
    ),
    name="Step 3, from raw reads: count the taxa in each sample",
    description=(
        "Group each sample's reads, with the help of their qualities, and name each group's "
        "consensus. It needs no denoising beforehand, and suits Nanopore, PacBio and Illumina. "
        "The table and taxonomy are ready for `qiime taxa barplot`."
    ),
    citations=ARTIFACTS["citations"],
    examples={"noisy_reads": noisy_reads},
)

if Collection is not None:
    _options = registration(_PARAMETERS)["parameters"]
    plugin.methods.register_function(
        function=_classify_partition,
        inputs=_INPUTS,
        parameters={
            **_options,
            "partition": Int % Range(0, None),
            "partitions": Int % Range(1, None),
        },
        outputs=list(_OUTPUTS.items()),
        name="Advanced: count the taxa in every nth sample",
        description="A task of classify-samples under --parallel.",
    )
    plugin.methods.register_function(
        function=_collate_partitions,
        inputs={name: List[kind] for name, kind in _OUTPUTS.items()},
        parameters={},
        outputs=[(f"collated_{name}", kind) for name, kind in _OUTPUTS.items()],
        name="Advanced: join the tables of samples",
        description="The last step of classify-samples under --parallel.",
    )
