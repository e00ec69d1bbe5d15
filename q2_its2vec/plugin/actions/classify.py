"""classify: name reads, and show the evidence."""

from typing import Any

from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.options import threshold
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_ORIENTATION
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.parameters import (
    CLASSIFY,
    DEFAULT_JOBS,
    N_JOBS,
    registration,
)
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.models import HFTClassifier

# What classify-sklearn has in common with this action.
ARTIFACTS: dict[str, Any] = {
    "inputs": {"reads": FeatureData[Sequence], "classifier": HFTClassifier},
    "outputs": [("classification", FeatureData[Taxonomy])],
    "input_descriptions": {
        "reads": "Full ITS, ITS1 or ITS2 reads. Primers and rRNA flanks may stay on.",
        "classifier": "A classifier from `qiime its2vec fit-classifier`.",
    },
    "output_descriptions": {"classification": "One row for each read, in the order of the input."},
    "citations": [
        citations[key]
        for key in ("myers1999bitvector", "mikolov2013word2vec", "breiman2001forests")
    ],
}


def classify(
    reads: DNAFASTAFormat,
    classifier: Classifier,
    confidence: float | str = DEFAULT_CONFIDENCE,
    read_orientation: str = DEFAULT_ORIENTATION,
    evidence: bool = True,
    n_jobs: int = DEFAULT_JOBS,
    novelty: float | str | None = None,
) -> TSVTaxonomyFormat:
    table = TSVTaxonomyFormat()
    threads = thread_count(n_jobs)
    classifier.classify_file(
        str(reads),
        str(table),
        threshold(confidence),
        read_orientation,
        threads,
        evidence,
        novelty=novelty,
    )
    return table


def show_classifying(use: Any, action: str) -> None:
    (taxonomy,) = use.action(
        use.UsageAction("its2vec", action),
        use.UsageInputs(reads=examples.reads(use), classifier=examples.classifier(use)),
        use.UsageOutputNames(classification="taxonomy"),
    )
    taxonomy.assert_output_type("FeatureData[Taxonomy]")
    taxonomy.assert_has_line_matching("taxonomy.tsv", r"read1\tk__Fungi;p__.*")


def its2_reads(use: Any) -> None:
    show_classifying(use, "classify")


plugin.methods.register_function(
    function=classify,
    **ARTIFACTS,
    **registration({**CLASSIFY, "n_jobs": N_JOBS}),
    name="Step 3: name reads with a fitted classifier",
    description=(
        "Give each read a lineage of the reference, cut at the deepest rank that reaches the "
        "confidence. A read that cannot be named is Unassigned; none is dropped. "
        "`qiime metadata tabulate` shows the evidence for each name."
    ),
    examples={"its2_reads": its2_reads},
)
