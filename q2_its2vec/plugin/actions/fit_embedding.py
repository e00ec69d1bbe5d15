"""fit-embedding: learn a vector for each k-mer."""

from typing import Any

from q2_types.feature_data import FeatureData, Sequence

from q2_its2vec.core.classifier import learn_embedding
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.threads import thread_count
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, EMBEDDING, N_JOBS, RANDOM_STATE, registration
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.models import KmerEmbedding

_DEFAULT = EmbeddingSettings.resolve()
_DEFAULT_K = list(_DEFAULT.k)


def fit_embedding(
    sequences: Sequences,
    k: list[int] = _DEFAULT_K,
    stride: int = _DEFAULT.stride,
    dimensions: int = _DEFAULT.dimensions,
    window: int = _DEFAULT.window,
    epochs: int = _DEFAULT.epochs,
    min_count: int = _DEFAULT.min_count,
    directions: str = _DEFAULT.directions,
    random_state: int = _DEFAULT.seed,
    n_jobs: int = DEFAULT_JOBS,
) -> Embedding:
    settings = EmbeddingSettings(
        tuple(k), stride, dimensions, window, epochs, min_count, directions, random_state
    )
    return learn_embedding(sequences, settings, thread_count(n_jobs))


def embedding_for_hftc(use: Any) -> None:
    (embedding,) = use.action(
        use.UsageAction("its2vec", "fit_embedding"),
        use.UsageInputs(
            sequences=examples.reference_sequences(use), k=[7, 10], directions="both", epochs=1
        ),
        use.UsageOutputNames(embedding="embedding"),
    )
    embedding.assert_output_type("KmerEmbedding")


plugin.methods.register_function(
    function=fit_embedding,
    inputs={"sequences": FeatureData[Sequence]},
    outputs=[("embedding", KmerEmbedding)],
    **registration({**EMBEDDING, "random_state": RANDOM_STATE, "n_jobs": N_JOBS}),
    input_descriptions={"sequences": "Sequences to learn from, on either strand. No names needed."},
    output_descriptions={"embedding": "A vector for each k-mer."},
    name="Advanced: learn k-mer vectors apart from a fit",
    description=(
        "Train word2vec's skip-gram model with sequences as sentences and k-mers as words. "
        "fit-classifier does this itself; run it apart to reuse one embedding, or to learn from "
        "sequences that have no names. Each length and direction is trained on one thread."
    ),
    citations=[citations[key] for key in ("mikolov2013word2vec", "rehurek2010gensim")],
    examples={"embedding_for_hftc": embedding_for_hftc},
)
