"""summarize-classifier: see what a classifier knows, and where it is weak."""

from typing import Any

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, N_JOBS, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.models import HFTClassifier


def summarize_classifier(
    output_dir: str, classifier: Classifier, n_jobs: int = DEFAULT_JOBS
) -> None:
    from q2_its2vec.plugin.pages.classifier import classifier_page

    classifier_page(classifier, thread_count(n_jobs)).write(output_dir)


def default_classifier(use: Any) -> None:
    (page,) = use.action(
        use.UsageAction("its2vec", "summarize_classifier"),
        use.UsageInputs(classifier=examples.classifier(use)),
        use.UsageOutputNames(visualization="classifier_summary"),
    )
    page.assert_output_type("Visualization")


plugin.visualizers.register_function(
    function=summarize_classifier,
    inputs={"classifier": HFTClassifier},
    **registration({"n_jobs": N_JOBS}),
    input_descriptions={"classifier": "A classifier of any method."},
    name="Summarize a classifier and its reference",
    description=(
        "Show the reference's make-up by rank, the accuracy to expect by rank and region, the "
        "tree of sub-classifiers, the species that ITS cannot tell apart, and the references "
        "whose label disagrees with their neighbours'."
    ),
    examples={"default_classifier": default_classifier},
)
