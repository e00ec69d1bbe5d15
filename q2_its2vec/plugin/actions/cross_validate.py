"""cross-validate: a task for each method and fold, and then their summary."""

from typing import Any

from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_METHOD, DEFAULT_SEED, FitSettings
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.actions.folds import FOLD_PARAMETERS, REFERENCE
from q2_its2vec.plugin.compat import List, Visualization, finished, unannotated
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, FIT, Parameter, registration
from q2_its2vec.plugin.registry import citations, plugin


@unannotated
def cross_validate(
    ctx: Any,
    reference_reads: Any,
    reference_taxonomy: Any,
    methods: list[str] | None = None,
    folds: int = Design.folds,
    leave_out: str = Design.leave_out,
    forward_primer: str | None = None,
    reverse_primer: str | None = None,
    mismatches: int = Design.mismatches,
    confidence: float | str = DEFAULT_CONFIDENCE,
    k: list[int] | None = None,
    k_higher: list[int] | None = None,
    stride: int | None = None,
    dimensions: int | None = None,
    window: int | None = None,
    epochs: int | None = None,
    min_count: int | None = None,
    directions: str | None = None,
    features: str | None = None,
    trees: int | None = None,
    max_features: int | str | None = None,
    min_classes: int | None = None,
    as_published: bool = False,
    random_state: int = DEFAULT_SEED,
    n_jobs: int = DEFAULT_JOBS,
) -> Any:
    options = {name: value for name, value in locals().items() if name in FOLD_PARAMETERS}
    methods = list(dict.fromkeys(methods or [DEFAULT_METHOD]))
    for method in methods:
        FitSettings.resolve(method, as_published=as_published)  # Refuses before the long work.
    classify_fold = ctx.get_action("its2vec", "classify_fold")
    results = []
    # Under --parallel these calls return at once, so nothing here may look inside a result.
    for method in methods:
        for fold in range(1, folds + 1):
            (result,) = classify_fold(reference_reads, reference_taxonomy, fold, method, **options)
            results.append(result)
    (page,) = ctx.get_action("its2vec", "summarize_folds")(finished(results))
    return page


def _example(use: Any, **parameters: Any) -> None:
    sequences, taxonomy = examples.reference(use)
    (page,) = use.action(
        use.UsageAction("its2vec", "cross_validate"),
        use.UsageInputs(reference_reads=sequences, reference_taxonomy=taxonomy, **parameters),
        use.UsageOutputNames(visualization="validation"),
    )
    page.assert_output_type("Visualization")


def on_its2_primers(use: Any) -> None:
    primers = {"forward_primer": "GTGARTCATCGAATCTTTG", "reverse_primer": "TCCTCCGCTTATTGATATGC"}
    _example(use, folds=2, **primers)


def as_in_the_papers(use: Any) -> None:
    quick = {"folds": 2, "epochs": 1, "trees": 20}
    _example(use, methods=["its2vec", "hftc"], as_published=True, confidence="disable", **quick)


_METHODS = Parameter(
    List[FIT["method"].type],
    f"The methods to compare, on the same folds; {DEFAULT_METHOD} if left out. A setting that is "
    "given applies to each method that uses it.",
)

plugin.pipelines.register_function(
    function=cross_validate,
    **REFERENCE,
    **registration({"methods": _METHODS, **FOLD_PARAMETERS}),
    outputs=[("visualization", Visualization)],
    output_descriptions={"visualization": "Accuracy by rank, and tests between the methods."},
    name="Cross-validate methods on a reference",
    description=(
        "How good is a classifier on this reference and these primers? Each fold is classified by "
        "a classifier, embedding included, that was fitted on the other folds. Reports means with "
        "standard deviations and 95% intervals, Tukey's test between methods, and the accuracy of "
        "each of hftc's sub-classifiers. From QIIME 2 2023.5, --parallel runs the folds at once."
    ),
    citations=[citations["tukey1949means"], citations["pedregosa2011sklearn"]],
    examples={"on_its2_primers": on_its2_primers, "as_in_the_papers": as_in_the_papers},
)
