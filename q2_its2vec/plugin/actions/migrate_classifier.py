"""migrate-classifier: save a classifier of an earlier release in today's form."""

from typing import Any

from q2_its2vec.core import storage
from q2_its2vec.core.classifier import KIND, Classifier
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, N_JOBS, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.models import HFTClassifier, HFTClassifierDirFmt


def migrate_classifier(
    classifier: HFTClassifierDirFmt, n_jobs: int = DEFAULT_JOBS
) -> HFTClassifierDirFmt:
    stored = storage.load(str(classifier), KIND)
    # What the scikit-learn estimator saves beside a classifier.
    kept = {name: stored.value(name) for name in ("estimator", "classes") if name in stored}
    migrated = Classifier.from_stored(stored, thread_count(n_jobs))
    return HFTClassifierDirFmt.holding(migrated.parts() | kept)


def after_an_upgrade(use: Any) -> None:
    (migrated,) = use.action(
        use.UsageAction("its2vec", "migrate_classifier"),
        use.UsageInputs(classifier=examples.classifier(use)),
        use.UsageOutputNames(migrated_classifier="migrated_classifier"),
    )
    migrated.assert_output_type("HFTClassifier")


plugin.methods.register_function(
    function=migrate_classifier,
    inputs={"classifier": HFTClassifier},
    outputs=[("migrated_classifier", HFTClassifier)],
    **registration({"n_jobs": N_JOBS}),
    input_descriptions={"classifier": "A classifier of this or any earlier release."},
    output_descriptions={"migrated_classifier": "The classifier, ready to open at once."},
    name="Update a classifier of an earlier release",
    description=(
        "Where its method has changed since, a classifier is fitted again each time it is opened, "
        "from the reference, settings, embedding and class weights that it holds. This does so "
        "once and saves the result. A classifier that is up to date is copied."
    ),
    examples={"after_an_upgrade": after_an_upgrade},
)
