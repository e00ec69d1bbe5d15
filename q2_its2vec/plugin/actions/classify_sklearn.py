"""classify-sklearn: `classify` behind the options of q2-feature-classifier, also on a cluster."""

import shutil
from typing import Any

from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_batches
from q2_its2vec.core.sequences.identifiers import count_reads
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_ORIENTATION
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin.actions.classify import ARTIFACTS, show_classifying
from q2_its2vec.plugin.compat import (
    HAS_THREADS,
    Choices,
    Collection,
    Int,
    List,
    Range,
    SklearnJobs,
    Str,
    finished,
    is_parallel,
    unannotated,
)
from q2_its2vec.plugin.parameters import CLASSIFY, DEFAULT_JOBS, Parameter, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.feature_data import write_sequences

# Enough work to outweigh opening the classifier, which each part does anew.
_AUTO_READS_PER_BATCH = 100_000


@unannotated
def classify_sklearn(
    ctx: Any,
    reads: Any,
    classifier: Any,
    reads_per_batch: int | str = "auto",
    n_jobs: int = DEFAULT_JOBS,
    pre_dispatch: str = "2*n_jobs",
    confidence: float | str = DEFAULT_CONFIDENCE,
    read_orientation: str = DEFAULT_ORIENTATION,
) -> Any:
    # "All cores" is passed on as it is, since only the machine that runs a part can count its own.
    threads = thread_count(n_jobs) if isinstance(n_jobs, int) and n_jobs < 0 else n_jobs

    def classify(part: Any) -> Any:
        (classification,) = ctx.get_action("its2vec", "classify")(
            part, classifier, confidence, read_orientation, evidence=False, n_jobs=threads
        )
        return classification

    if not is_parallel(ctx):
        return classify(reads)
    size = _AUTO_READS_PER_BATCH if reads_per_batch == "auto" else reads_per_batch
    (parts,) = ctx.get_action("its2vec", "_split_reads")(reads, size)
    classifications = finished([classify(part) for part in parts.values()])
    (classification,) = ctx.get_action("its2vec", "_collate_classifications")(classifications)
    return classification


def _split_reads(reads: DNAFASTAFormat, reads_per_batch: int) -> DNAFASTAFormat:
    count_reads(str(reads))
    parts: list[Any] = []
    waiting: list[Sequences] = []
    for batch in read_batches(str(reads)):
        waiting.append(batch)
        if sum(map(len, waiting)) > reads_per_batch:
            *full, rest = Sequences.concatenate(waiting).batches(reads_per_batch)
            parts.extend(map(write_sequences, full))
            waiting = [rest]
    return [*parts, write_sequences(Sequences.concatenate(waiting))]


def _collate_classifications(classifications: TSVTaxonomyFormat) -> TSVTaxonomyFormat:
    collated = TSVTaxonomyFormat()
    with open(str(collated), "wb") as whole:
        for classification in classifications:
            with open(str(classification), "rb") as part:
                if whole.tell():
                    part.readline()
                shutil.copyfileobj(part, whole)
    return collated


def in_place_of_feature_classifier(use: Any) -> None:
    show_classifying(use, "classify_sklearn")


_PARAMETERS = {
    "reads_per_batch": Parameter(
        Int % Range(1, None) | Str % Choices(["auto"]),
        f'Reads in each task under --parallel, where "auto" means {_AUTO_READS_PER_BATCH:,}. '
        "An ordinary run streams the reads and needs no batches.",
    ),
    "n_jobs": Parameter(
        SklearnJobs,
        "Threads to run, in each task under --parallel; "
        + ("0 uses every core." if HAS_THREADS else "-1 uses every core, -2 all but one."),
    ),
    "pre_dispatch": Parameter(Str, "Accepted so that scripts run unchanged. It has no effect."),
    **{name: CLASSIFY[name] for name in ("confidence", "read_orientation")},
}

plugin.pipelines.register_function(
    function=classify_sklearn,
    **ARTIFACTS,
    **registration(_PARAMETERS),
    name="Step 3, with the options of feature-classifier",
    description=(
        "The same names as `classify`, in the three columns that `qiime feature-classifier "
        "classify-sklearn` writes. A script switches by changing the plugin's name and the "
        "classifier. From QIIME 2 2023.5, --parallel spreads batches of reads over a cluster."
    ),
    examples={"in_place_of_feature_classifier": in_place_of_feature_classifier},
)

if Collection is not None:
    plugin.methods.register_function(
        function=_split_reads,
        inputs={"reads": FeatureData[Sequence]},
        parameters={"reads_per_batch": Int % Range(1, None)},
        outputs=[("parts", Collection[FeatureData[Sequence]])],
        name="Advanced: split reads into batches",
        description="The first step of classify-sklearn under --parallel.",
    )
    plugin.methods.register_function(
        function=_collate_classifications,
        inputs={"classifications": List[FeatureData[Taxonomy]]},
        parameters={},
        outputs=[("classification", FeatureData[Taxonomy])],
        name="Advanced: join the classifications of batches",
        description="The last step of classify-sklearn under --parallel.",
    )
