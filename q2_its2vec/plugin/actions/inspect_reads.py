"""inspect-reads: see the references and alignments behind chosen reads' names."""

from typing import Any

from q2_types.feature_data import FeatureData, Sequence

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_INSPECTED_READS
from q2_its2vec.core.options import threshold
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.identifiers import count_unique
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_ORIENTATION, ORIENTATIONS
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.compat import Metadata, Str, framework
from q2_its2vec.plugin.parameters import CLASSIFY, Parameter, registration
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.models import HFTClassifier


def inspect_reads(
    output_dir: str,
    reads: Sequences,
    classifier: Classifier,
    metadata: Metadata = None,  # type: ignore[valid-type]
    where: str | None = None,
    confidence: float | str = DEFAULT_CONFIDENCE,
    read_orientation: str = DEFAULT_ORIENTATION,
    novelty: float | str | None = None,
) -> None:
    from q2_its2vec.core.summaries.inspection import inspect
    from q2_its2vec.plugin.pages.inspection import inspection_page

    chosen, notes = _choose(reads, metadata, where)
    # Estimated from all reads, as classify does, and not from the doubtful ones that were chosen.
    classifier = classifier.assuming(novelty, [reads], len(reads), read_orientation, 1)
    answers = classifier.classify(chosen, threshold(confidence), read_orientation)
    inspected = inspect(classifier, chosen, ORIENTATIONS[read_orientation])
    inspection_page(answers, inspected, notes).write(output_dir)


def _choose(reads: Sequences, metadata: Any, where: str | None) -> tuple[Sequences, list[str]]:
    count_unique(lambda: [reads.ids], "reads")
    notes = []
    if metadata is not None:
        if not (wanted := metadata.get_ids(where)):
            raise InputError(f"No row of the metadata meets the condition {where}.")
        missing = sorted(wanted.difference(reads.ids))
        if len(missing) == len(wanted):
            raise InputError(f"None of the chosen IDs is among the reads: {listed(missing)}.")
        if missing:
            notes.append(f"Some chosen IDs are not among the reads: {listed(missing)}.")
        reads = reads.take([row for row, name in enumerate(reads.ids) if name in wanted])
    elif where is not None:
        raise InputError("--p-where chooses rows of the metadata, so give --m-metadata-file too.")
    if len(reads) > MAX_INSPECTED_READS:
        raise InputError(
            f"{len(reads):,} reads are more than the limit of {MAX_INSPECTED_READS:,} for one "
            "page. Choose fewer with --m-metadata-file and --p-where."
        )
    return reads, notes


def its2_reads(use: Any) -> None:
    (page,) = use.action(
        use.UsageAction("its2vec", "inspect_reads"),
        use.UsageInputs(reads=examples.reads(use), classifier=examples.classifier(use)),
        use.UsageOutputNames(visualization="inspection"),
    )
    page.assert_output_type("Visualization")


_CHOICE = {
    "metadata": Parameter(
        framework.plugin.Metadata,
        "Show only the reads with these IDs. The output of classify serves as metadata too.",
    ),
    "where": Parameter(
        Str,
        "An SQLite WHERE clause that chooses rows of the metadata, such as [Stop reason]='tie'.",
    ),
}

plugin.visualizers.register_function(
    function=inspect_reads,
    inputs={"reads": FeatureData[Sequence], "classifier": HFTClassifier},
    **registration(
        _CHOICE | {name: CLASSIFY[name] for name in ("confidence", "read_orientation", "novelty")}
    ),
    input_descriptions={
        "reads": f"The reads to choose from. A page shows at most {MAX_INSPECTED_READS:,}.",
        "classifier": "A classifier of any method.",
    },
    name="See why reads got their names",
    description=(
        "For each chosen read, show its layout, the nearest references of each leading species "
        "with identity and coverage by spacer, their alignment, and why the name stops."
    ),
    citations=[citations["myers1999bitvector"]],
    examples={"its2_reads": its2_reads},
)
