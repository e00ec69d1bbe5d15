"""embed and embed-distances: sequences as vectors, an ordination and a distance matrix."""

from typing import Any

import pandas as pd
from q2_types.distance_matrix import DistanceMatrix
from q2_types.feature_data import FeatureData, Sequence
from q2_types.ordination import PCoAResults
from skbio import DistanceMatrix as Distances
from skbio import OrdinationResults

from q2_its2vec.core.classifier import learn_embedding
from q2_its2vec.core.limits import MAX_DISTANCE_MATRIX_SIZE
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.compat import Artifact, Choices, Str
from q2_its2vec.plugin.parameters import Parameter, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.models import KmerEmbedding
from q2_its2vec.plugin.types.vectors import SequenceVector


# QIIME 2 reads several outputs' types from a plain tuple.
def embed(
    sequences: Sequences, embedding: Embedding, region: str = "whole"
) -> (pd.DataFrame, OrdinationResults):  # type: ignore[syntax]
    from q2_its2vec.core.summaries.vectors import principal_axes, sequence_vectors

    vectors = sequence_vectors(sequences, embedding, region)
    axes = principal_axes(vectors)
    names = [f"PC{number}" for number in range(1, len(axes.shares) + 1)]
    ordination = OrdinationResults(
        "PCoA",
        "Principal Coordinate Analysis",
        eigvals=pd.Series(axes.eigenvalues, names),
        samples=pd.DataFrame(axes.coordinates, sequences.ids, names),
        proportion_explained=pd.Series(axes.shares, names),
    )
    columns = [f"V{number}" for number in range(1, embedding.width + 1)]
    return pd.DataFrame(vectors, sequences.ids, columns), ordination


def embed_distances(vectors: pd.DataFrame, metric: str = "euclidean") -> Distances:
    from q2_its2vec.core.summaries.vectors import vector_distances

    return Distances(vector_distances(vectors.to_numpy(), metric), vectors.index)


def _embedding() -> Any:
    settings = EmbeddingSettings.resolve(k=6, epochs=1)
    return Artifact.import_data(
        "KmerEmbedding", learn_embedding(simulate_reference()[0], settings, 1)
    )


def vectors_of_reads(use: Any) -> None:
    vectors, ordination = use.action(
        use.UsageAction("its2vec", "embed"),
        use.UsageInputs(
            sequences=examples.reads(use),
            embedding=use.init_artifact("embedding", _embedding),
            region="ITS2",
        ),
        use.UsageOutputNames(vectors="vectors", ordination="ordination"),
    )
    vectors.assert_has_line_matching("vectors.tsv", r"read1\t-?\d.*")
    ordination.assert_output_type("PCoAResults")


def _vectors() -> Any:
    reads = simulate_reference(n_species=5)[0]
    vectors, _ = embed(reads, _embedding().view(Embedding))
    return Artifact.import_data("FeatureData[SequenceVector]", vectors)


def distances_between_sequences(use: Any) -> None:
    (distances,) = use.action(
        use.UsageAction("its2vec", "embed_distances"),
        use.UsageInputs(vectors=use.init_artifact("vectors", _vectors)),
        use.UsageOutputNames(distance_matrix="distances"),
    )
    distances.assert_has_line_matching("distance-matrix.tsv", r"ref1\t0\.0\t.*")


_REGION = Parameter(
    Str % Choices(["whole", "ITS1", "ITS2"]),
    "What to take the vector of. A vector depends on the part of ITS that it covers, so choose a "
    "spacer to compare amplicons with full sequences, or reads with and without flanks.",
)
_METRIC = Parameter(Str % Choices(["euclidean", "cosine"]), "How two vectors are compared.")

plugin.methods.register_function(
    function=embed,
    inputs={"sequences": FeatureData[Sequence], "embedding": KmerEmbedding},
    outputs=[("vectors", FeatureData[SequenceVector]), ("ordination", PCoAResults)],
    **registration({"region": _REGION}),
    input_descriptions={
        "sequences": "Sequences with an rRNA flank are turned forward; others stay as they are.",
        "embedding": "K-mer vectors from `qiime its2vec fit-embedding`.",
    },
    output_descriptions={
        "vectors": "A vector for each sequence. Any action takes it as feature metadata.",
        "ordination": "The first ten principal coordinates of the vectors' Euclidean distances.",
    },
    name="Turn sequences into vectors",
    description=(
        "Give each sequence the mean of its k-mers' vectors, and ordinate them. "
        "embed-distances makes a distance matrix of the vectors; embed-map draws a map."
    ),
    examples={"vectors_of_reads": vectors_of_reads},
)

plugin.methods.register_function(
    function=embed_distances,
    inputs={"vectors": FeatureData[SequenceVector]},
    outputs=[("distance_matrix", DistanceMatrix)],
    **registration({"metric": _METRIC}),
    input_descriptions={"vectors": "Vectors from `qiime its2vec embed`."},
    output_descriptions={"distance_matrix": "The distance between every two sequences."},
    name="Measure the distances between sequences' vectors",
    description=(
        "Make a distance matrix of sequences, without aligning them. Its size grows with the "
        f"square of their number, so at most {MAX_DISTANCE_MATRIX_SIZE:,} are taken."
    ),
    examples={"distances_between_sequences": distances_between_sequences},
)
