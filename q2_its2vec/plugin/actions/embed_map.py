"""embed-map: draw reads among a classifier's references."""

from typing import Any

from q2_types.feature_data import FeatureData, Sequence

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.limits import MAX_MAPPED_READS
from q2_its2vec.core.options import threshold
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.identifiers import count_unique
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_SEED
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.core.taxonomy.tree import UNASSIGNED
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.compat import Int, Range
from q2_its2vec.plugin.parameters import CLASSIFY, RANDOM_STATE, Parameter, registration
from q2_its2vec.plugin.registry import citations, plugin
from q2_its2vec.plugin.types.models import HFTClassifier, KmerEmbedding


def embed_map(
    output_dir: str,
    reads: Sequences,
    classifier: Classifier,
    embedding: Embedding = None,  # type: ignore[assignment]
    max_reads: int = 2000,
    confidence: float | str = DEFAULT_CONFIDENCE,
    random_state: int = DEFAULT_SEED,
) -> None:
    from q2_its2vec.core.summaries.read_map import map_reads, sample_rows
    from q2_its2vec.plugin.pages.read_map import map_page

    total = count_unique(lambda: [reads.ids], "reads")
    chosen = reads.take(sample_rows(total, max_reads, random_state))
    lineages = classifier.classify(chosen, threshold(confidence))[TAXON]
    named = (lineages != UNASSIGNED).to_numpy()
    maps = map_reads(chosen, classifier.searcher, embedding, random_state, named)
    map_page(maps, classifier.reference, lineages, total).write(output_dir)


def its2_reads_among_references(use: Any) -> None:
    (page,) = use.action(
        use.UsageAction("its2vec", "embed_map"),
        use.UsageInputs(reads=examples.reads(use), classifier=examples.classifier(use)),
        use.UsageOutputNames(visualization="read_map"),
    )
    page.assert_output_type("Visualization")


_MAX_READS = Parameter(
    Int % Range(1, MAX_MAPPED_READS, inclusive_end=True),
    "Of more reads than this, a random sample is drawn. More take longer to lay out and to open.",
)

plugin.visualizers.register_function(
    function=embed_map,
    inputs={
        "reads": FeatureData[Sequence],
        "classifier": HFTClassifier,
        "embedding": KmerEmbedding,
    },
    **registration(
        {
            "max_reads": _MAX_READS,
            "confidence": CLASSIFY["confidence"],
            "random_state": RANDOM_STATE,
        }
    ),
    input_descriptions={
        "reads": "Full ITS, ITS1 or ITS2 reads, on either strand.",
        "classifier": "It supplies the references, and the names that colour the reads.",
        "embedding": "The k-mer vectors to use. By default they are learned from the references.",
    },
    name="Map reads among the references",
    description=(
        "Draw reads and references in two dimensions, by t-SNE of their k-mer vectors, coloured "
        "by taxon. Amplicons are compared with the same spacer of the references, so there is a "
        "map for each region that the reads cover."
    ),
    citations=[citations["maaten2008tsne"]],
    examples={"its2_reads_among_references": its2_reads_among_references},
)
