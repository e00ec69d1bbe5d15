"""fit-classifier: train a classifier on a reference."""

from typing import Any

import biom
from q2_types.feature_data import FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat
from q2_types.feature_table import FeatureTable, RelativeFrequency

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import DEFAULT_METHOD, DEFAULT_SEED, FitSettings
from q2_its2vec.core.threads import thread_count
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, FIT, N_JOBS, registration
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.feature_data import lineages_of
from q2_its2vec.plugin.types.models import HFTClassifier, KmerEmbedding


def fit_classifier(
    reference_reads: Sequences,
    reference_taxonomy: TSVTaxonomyFormat,
    embedding: Embedding = None,  # type: ignore[assignment]
    class_weight: biom.Table = None,
    method: str = DEFAULT_METHOD,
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
) -> Classifier:
    settings = FitSettings.requested(
        method,
        None if embedding is None else embedding.settings,
        k=k,
        k_higher=k_higher,
        stride=stride,
        dimensions=dimensions,
        window=window,
        epochs=epochs,
        min_count=min_count,
        directions=directions,
        features=features,
        trees=trees,
        max_features=max_features,
        min_classes=min_classes,
        as_published=as_published,
        seed=random_state,
    )
    lineages = lineages_of(reference_reads, reference_taxonomy)
    weights = None if class_weight is None else _weights_by_lineage(class_weight)
    threads = thread_count(n_jobs)
    return Classifier.fit(reference_reads, lineages, settings, embedding, weights, threads)


def _weights_by_lineage(table: biom.Table) -> dict[str, float]:
    samples = table.ids("sample")
    if len(samples) != 1:
        raise InputError(
            f"The class weights must be a table of one sample, not {len(samples):,}: "
            f"{listed(samples)}."
        )
    return dict(zip(map(str, table.ids("observation")), table.data(samples[0]), strict=True))


def _example(use: Any, **parameters: Any) -> None:
    sequences, taxonomy = examples.reference(use)
    (classifier,) = use.action(
        use.UsageAction("its2vec", "fit_classifier"),
        use.UsageInputs(reference_reads=sequences, reference_taxonomy=taxonomy, **parameters),
        use.UsageOutputNames(classifier="classifier"),
    )
    classifier.assert_output_type("HFTClassifier")


def default_method(use: Any) -> None:
    _example(use)


def hftc_with_less_training(use: Any) -> None:
    _example(use, method="hftc", trees=20)


plugin.methods.register_function(
    function=fit_classifier,
    inputs={
        "reference_reads": FeatureData[Sequence],
        "reference_taxonomy": FeatureData[Taxonomy],
        "embedding": KmerEmbedding,
        "class_weight": FeatureTable[RelativeFrequency],
    },
    outputs=[("classifier", HFTClassifier)],
    **registration({**FIT, "n_jobs": N_JOBS}),
    input_descriptions={
        "reference_reads": "Reference sequences, on either strand. Do not trim them to primers.",
        "reference_taxonomy": "A lineage for every reference sequence.",
        "embedding": (
            "K-mer vectors from fit-embedding, whose settings then replace the method's defaults. "
            "hftc needs both directions, and uses the shortest k for species and the longest above."
        ),
        "class_weight": (
            "How common each taxon is in your kind of sample, used as a prior: a table of one "
            "sample with a feature for each lineage of the reference, as q2-clawback makes."
        ),
    },
    output_descriptions={"classifier": "The classifier, with all that it needs to classify."},
    name="Step 2: fit a classifier on a reference",
    description=(
        "Train one classifier for full ITS, ITS1 and ITS2 reads. Its classes are the deepest "
        "named taxa of the reference: species hypotheses where lineages have them, else species. "
        "Settings that are left out take the method's defaults."
    ),
    citations=[
        citations[key]
        for key in (
            "mikolov2013word2vec",
            "rehurek2010gensim",
            "myers1999bitvector",
            "pedregosa2011sklearn",
            "breiman2001forests",
        )
    ],
    examples={
        "default_method": default_method,
        "hftc_with_less_training": hftc_with_less_training,
    },
)
