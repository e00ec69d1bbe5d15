"""classify-fold and summarize-folds: the steps of cross-validate, which also run on their own."""

from functools import partial
from typing import Any

from q2_types.feature_data import FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.evaluation.design import LEAVE_OUT, Design
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.limits import MAX_FOLDS
from q2_its2vec.core.options import threshold
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_METHOD, DEFAULT_SEED, FitSettings
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.compat import Artifact, Choices, Int, List, Range, Str
from q2_its2vec.plugin.parameters import (
    CLASSIFY,
    DEFAULT_JOBS,
    FIT,
    N_JOBS,
    Parameter,
    registration,
)
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.feature_data import lineages_of
from q2_its2vec.plugin.types.folds import ClassifiedFold

REFERENCE: dict[str, Any] = {
    "inputs": {
        "reference_reads": FeatureData[Sequence],
        "reference_taxonomy": FeatureData[Taxonomy],
    },
    "input_descriptions": {
        "reference_reads": "Reference sequences, not trimmed to primers.",
        "reference_taxonomy": "A lineage for every reference sequence.",
    },
}
DESIGN = {
    "folds": Parameter(
        Int % Range(2, MAX_FOLDS, inclusive_end=True), "The parts that the reference is dealt into."
    ),
    "leave_out": Parameter(
        Str % Choices(list(LEAVE_OUT)),
        '"sequences" spreads each class over the folds, as the papers do. "species" and "genera" '
        "keep each such taxon in one fold, to show what becomes of taxa that a reference lacks.",
    ),
    "forward_primer": Parameter(
        Str,
        "Test on the amplicon of this and the reverse primer, both 5' to 3'. A reference that is "
        "trimmed of a primer's site in 18S or 28S is read to its end.",
    ),
    "reverse_primer": Parameter(Str, "The reverse primer, 5' to 3'."),
    "mismatches": Parameter(Int % Range(0, None), "The mismatches allowed in a primer's site."),
}
_SETTINGS = [name for name in FIT if name not in ("method", "random_state")]
FOLD_PARAMETERS = {
    **DESIGN,
    "confidence": Parameter(
        CLASSIFY["confidence"].type,
        'Each lineage is cut at the deepest rank that reaches this confidence. "disable" always '
        "names a class, as the papers do.",
    ),
    **{name: FIT[name] for name in (*_SETTINGS, "random_state")},
    "n_jobs": N_JOBS,
}


def classify_fold(
    reference_reads: Sequences,
    reference_taxonomy: TSVTaxonomyFormat,
    fold: int,
    method: str = DEFAULT_METHOD,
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
) -> FoldResult:
    given = {name: value for name, value in locals().items() if name in _SETTINGS}
    from q2_its2vec.core.evaluation.experiment import Experiment

    settings = FitSettings.resolve(method, seed=random_state, **given)
    design = Design(folds, leave_out, forward_primer, reverse_primer, mismatches, random_state)
    lineages = lineages_of(reference_reads, reference_taxonomy)
    experiment = Experiment.build(reference_reads, lineages, design)
    return FoldResult.run(experiment, fold, settings, threshold(confidence), thread_count(n_jobs))


def summarize_folds(output_dir: str, classified_folds: FoldResult) -> None:
    from q2_its2vec.core.evaluation.validation import Validation
    from q2_its2vec.plugin.pages.validation import validation_page

    results: Any = classified_folds  # QIIME 2 wants a list annotated with its members' type.
    validation_page(Validation.collect(results)).write(output_dir)


def first_of_two(use: Any) -> None:
    sequences, taxonomy = examples.reference(use)
    (result,) = use.action(
        use.UsageAction("its2vec", "classify_fold"),
        use.UsageInputs(reference_reads=sequences, reference_taxonomy=taxonomy, fold=1, folds=2),
        use.UsageOutputNames(classified_fold="fold_1"),
    )
    result.assert_output_type("ClassifiedFold")


def _example_fold(fold: int) -> Any:
    from q2_its2vec.core.evaluation.experiment import Experiment

    experiment = Experiment.build(*simulate_reference(n_species=20, strains=2), Design(folds=2))
    result = FoldResult.run(experiment, fold, FitSettings.resolve(), DEFAULT_CONFIDENCE)
    return Artifact.import_data(ClassifiedFold, result)


def two_folds(use: Any) -> None:
    results = [use.init_artifact(f"fold_{fold}", partial(_example_fold, fold)) for fold in (1, 2)]
    (page,) = use.action(
        use.UsageAction("its2vec", "summarize_folds"),
        use.UsageInputs(classified_folds=results),
        use.UsageOutputNames(visualization="validation"),
    )
    page.assert_output_type("Visualization")


_FOLD = Parameter(Int % Range(1, MAX_FOLDS, inclusive_end=True), "The fold to hold back, from 1.")

plugin.methods.register_function(
    function=classify_fold,
    **REFERENCE,
    **registration({"fold": _FOLD, "method": FIT["method"], **FOLD_PARAMETERS}),
    outputs=[("classified_fold", ClassifiedFold)],
    output_descriptions={"classified_fold": "The fold's true lineages and the method's answers."},
    name="Advanced: one fold of cross-validate",
    description=(
        "One task of cross-validate: fit on all folds but one, and classify that one. Run it "
        "yourself to spread folds over a cluster without --parallel, or to compare settings."
    ),
    examples={"first_of_two": first_of_two},
)

plugin.visualizers.register_function(
    function=summarize_folds,
    inputs={"classified_folds": List[ClassifiedFold]},
    parameters={},
    input_descriptions={"classified_folds": "Every fold of each method or setting to compare."},
    name="Advanced: the last step of cross-validate",
    description="The last step of cross-validate, for the results of classify-fold.",
    examples={"two_folds": two_folds},
)
