"""tune: the papers' sweeps over the settings of their methods."""

from collections.abc import Iterable
from typing import Any

from q2_types.feature_data import TSVTaxonomyFormat

from q2_its2vec.core.evaluation.design import PUBLISHED_GRIDS, SWEEPS, Design, Grid
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import CHOICES, DEFAULT_SEED, FitSettings, shown
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.actions.folds import DESIGN, REFERENCE
from q2_its2vec.plugin.compat import Choices, List, Str
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, FIT, N_JOBS, Parameter, registration
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.feature_data import lineages_of

_FIXED = (
    "stride",
    "dimensions",
    "epochs",
    "min_count",
    "directions",
    "min_classes",
    "as_published",
)


def tune(
    output_dir: str,
    reference_reads: Sequences,
    reference_taxonomy: TSVTaxonomyFormat,
    method: str = "its2vec",
    sweeps: list[str] | None = None,
    k: list[int] | None = None,
    window: list[int] | None = None,
    max_features: list[str] | None = None,
    trees: list[int] | None = None,
    frequency_k: list[int] | None = None,
    folds: int = Design.folds,
    forward_primer: str | None = None,
    reverse_primer: str | None = None,
    mismatches: int = Design.mismatches,
    stride: int | None = None,
    dimensions: int | None = None,
    epochs: int | None = None,
    min_count: int | None = None,
    directions: str | None = None,
    min_classes: int | None = None,
    as_published: bool = False,
    random_state: int = DEFAULT_SEED,
    n_jobs: int = DEFAULT_JOBS,
) -> None:
    fixed = {name: value for name, value in locals().items() if name in _FIXED}
    from q2_its2vec.core.evaluation import tuning
    from q2_its2vec.core.evaluation.experiment import Experiment
    from q2_its2vec.plugin.pages.tuning import tuning_page

    usual = PUBLISHED_GRIDS[method] if as_published else Grid()
    grid = Grid(
        _rising(k or usual.k),
        _rising(window or usual.window),
        tuple(int(word) if word.isdecimal() else word for word in max_features or ())
        or usual.max_features,
        _rising(trees or usual.trees),
        _rising(frequency_k or usual.frequency_k),
    )
    start = FitSettings.requested(method, None, seed=random_state, **fixed)
    design = Design(
        folds, Design.leave_out, forward_primer, reverse_primer, mismatches, random_state
    )
    lineages = lineages_of(reference_reads, reference_taxonomy)
    experiment = Experiment.build(reference_reads, lineages, design)
    result = tuning.tune(experiment, start, sweeps or SWEEPS, grid, thread_count(n_jobs))
    tuning_page(result, design, experiment.counts).write(output_dir)


def _rising(values: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(values)))


def k_and_forest(use: Any) -> None:
    sequences, taxonomy = examples.reference(use)
    grid = {"k": [6, 9], "max_features": ["2", "sqrt"], "trees": [10, 30]}
    (page,) = use.action(
        use.UsageAction("its2vec", "tune"),
        use.UsageInputs(
            reference_reads=sequences,
            reference_taxonomy=taxonomy,
            sweeps=["k", "forest"],
            **grid,
            folds=2,
            epochs=1,
        ),
        use.UsageOutputNames(visualization="tuning"),
    )
    page.assert_output_type("Visualization")


def _values(name: str, member: Any, text: str) -> dict[str, Parameter]:
    text += f" Default: {shown(getattr(Grid, name))}"
    for method, grid in PUBLISHED_GRIDS.items():
        if getattr(grid, name) != getattr(Grid, name):
            text += f"; for {method} as published, {shown(getattr(grid, name))}"
    return {name: Parameter(List[member], f"{text}.")}


_LENGTH = FIT["k"].type.fields[0]
_PARAMETERS = {
    "method": Parameter(
        Str % Choices([name for name in CHOICES["method"] if name != "verified"]),
        "The method whose defaults the search starts from.",
    ),
    "sweeps": Parameter(
        List[Str % Choices(list(SWEEPS))],
        'The sweeps to run; all if left out. "mixtures" joins the best k with each other k, '
        '"forest" crosses features per split with trees, and "frequency" is the baseline feature.',
    ),
    **_values("k", _LENGTH, "The k-mer lengths to try, alone and in mixtures."),
    **_values("window", FIT["window"].type, "The word2vec windows to try."),
    **_values("max_features", Str, "The features per split to try: numbers, sqrt or log2."),
    **_values("trees", FIT["trees"].type, "The numbers of trees to try."),
    **_values("frequency_k", _LENGTH, "The lengths to try for k-mer frequency vectors."),
    **{name: parameter for name, parameter in DESIGN.items() if name != "leave_out"},
    **{name: FIT[name] for name in (*_FIXED, "random_state")},
    "n_jobs": N_JOBS,
}

plugin.visualizers.register_function(
    function=tune,
    **REFERENCE,
    **registration(_PARAMETERS),
    name="Advanced: search the settings of a paper's method",
    description=(
        "Cross-validate k, mixtures of k, the window, features per split and trees, and k-mer "
        "frequencies in place of the embedding. Each sweep starts from the best settings so far, "
        "and the page ends with the fit-classifier options that won. word2vec is trained for each "
        "fold, k and window, so sample a large reference with curate-reference first."
    ),
    citations=[citations["pedregosa2011sklearn"]],
    examples={"k_and_forest": k_and_forest},
)
