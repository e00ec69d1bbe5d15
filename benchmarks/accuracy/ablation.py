"""What each kind of evidence is worth to the default method, on splits of the references."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.evaluator import Evaluator
from benchmarks.common.cases import DOWNLOAD
from benchmarks.common.split import Split, hold_out
from benchmarks.common.tables import print_table
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.step4_methods.verified.features import FEATURES
from q2_its2vec.core.training.queries import Simulator
from q2_its2vec.core.training.verified import training_examples, word2vec_embedding
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.table import Table

_CASES = ("unite", "warcup", DOWNLOAD)
_SEEDS = (0, 1, 2)
_VECTORS = [name for name in FEATURES if "cosine" in name or "centroid" in name]
_GAPS = [name for name in FEATURES if name.startswith("genus_") or name.endswith(("gap", "spread"))]
_COMPANY = [
    name for name in FEATURES if name.endswith(("species_votes", "genus_votes", "unnamed_votes"))
] + ["log_hits", "share_behind"]
# Wrong names are counted once this share of the right proposals is given.
_SHARE_GIVEN = {"family": 0.95, "genus": 0.85, "species": 0.55}


class Variant(NamedTuple):
    """Which vectors a fit uses, and which features it goes without."""

    random_vectors: bool = False
    without: Sequence[str] = ()


VARIANTS = {
    "The product": Variant(),
    "No gaps between species": Variant(without=_GAPS),
    "No count of taxa among the hits": Variant(without=_COMPANY),
    "No taxon vectors": Variant(without=_VECTORS),
    "Random vectors": Variant(random_vectors=True),
}


def evidence(evaluator: Evaluator) -> None:
    """Wrong names at equal right ones, with a kind of evidence left out or replaced."""
    header, rows = ["Variant"], {label: [label] for label in VARIANTS}
    for name in (name for name in _CASES if name in evaluator.cases):
        split = hold_out(Reference.build(*evaluator.case(name)[:2]))
        simulator = Simulator(Searcher(split.reference))
        header += [f"{name}, {rank}" for rank in _SHARE_GIVEN]
        for label, variant in VARIANTS.items():
            runs = [
                _wrong_names(simulator, split, variant, seed, evaluator.threads) for seed in _SEEDS
            ]
            spreads = zip(np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1), strict=True)
            rows[label] += [f"{mean:,.0f} ± {deviation:.0f}" for mean, deviation in spreads]
    print_table(f"Wrong names, mean and deviation of {len(_SEEDS)} seeds", header, rows.values())


def _wrong_names(
    simulator: Simulator, split: Split, variant: Variant, seed: int, threads: int
) -> list[int]:
    searcher, settings = simulator.searcher, FitSettings.resolve(seed=seed)
    embedding = word2vec_embedding(searcher, settings, threads)
    if variant.random_vectors:
        embedding = _random_like(embedding, seed)
    extractor, _, examples = training_examples(simulator, settings, embedding, threads)
    used = np.float32([name not in variant.without for name in FEATURES])
    taxonomy = split.reference.taxonomy
    depth = len(taxonomy.rank_names)
    network = examples._replace(features=examples.features * used).fit(depth, seed)

    proposals, features = extractor.extract(
        searcher.search(locate(split.queries, 0, split.reference))
    )
    ranks = taxonomy.ranks[proposals.nodes]
    order = np.argsort(
        -network.distributions(features * used, ranks)[:, len(QueryKind) :].sum(axis=1),
        kind="stable",
    )
    truth, ranks, nodes = (
        split.truth[proposals.reads, ranks][order],
        ranks[order],
        proposals.nodes[order],
    )
    counts = []
    for rank, share in _SHARE_GIVEN.items():
        judged = (ranks == taxonomy.rank_names.index(rank)) & (truth >= 0)
        places = np.flatnonzero((truth == nodes)[judged])
        right = int(share * len(places))
        counts.append(int(places[right]) - right)
    return counts


def _random_like(trained: Embedding, seed: int) -> Embedding:
    normal, dimensions = np.random.default_rng(seed).standard_normal, trained.settings.dimensions
    tables = {
        model: Table.pack(normal((len(table.packed), dimensions), np.float32))
        for model, table in trained.tables.items()
    }
    return Embedding(trained.settings, trained.vocabularies, tables)
