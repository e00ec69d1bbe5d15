"""Calibrating the forests' votes on taxa that they never saw.

A tree cannot unlearn the references that a simulated query hides. So the forests are grown once
more without some strains, species and genera, and are asked about those.
"""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.forests.calibration import gather_evidence
from q2_its2vec.core.step4_methods.forests.voter import Voter
from q2_its2vec.core.step4_methods.network import Network
from q2_its2vec.core.taxonomy.tree import ROOT, genus_rank, species_rank
from q2_its2vec.core.training.calibration import Examples, trained_mix
from q2_its2vec.core.training.queries import (
    UNKNOWN,
    Origin,
    SimulatedQueries,
    Simulator,
)

log = logging.getLogger(__name__)

_HELD_OUT = 0.15
# A larger reference is calibrated on some of its genera, and a small one in several rounds.
_MOST_REFERENCES = 40_000
_ENOUGH_REFERENCES, _MOST_ROUNDS = 32_000, 4
# The taxa are few, and with longer training the network would learn them by heart.
_EPOCHS, _LEAST_EXAMPLES = 6, 300_000


def calibrate(
    simulator: Simulator, grow: Callable[[Searcher], Voter], seed: int, n_jobs: int
) -> tuple[Network, np.ndarray]:
    """Learn how often a name is right, from forests that `grow` makes of parts of the reference.

    Returns the network, and the share of each `QueryKind` among the queries that it learned from.
    """
    rng, reference = np.random.default_rng([seed, 2]), simulator.searcher.reference
    if len(reference.nodes) > _MOST_REFERENCES:
        reference = _some_genera(reference, rng)
        simulator = Simulator(Searcher(reference))
    batches, draws = [], []
    rank_names = reference.taxonomy.rank_names
    rounds = int(np.clip(_ENOUGH_REFERENCES // len(reference.nodes), 1, _MOST_ROUNDS))
    for number in range(1, rounds + 1):
        log.info("Holding out taxa to calibrate on: round %d of %d", number, rounds)
        kept, queries = hold_out(reference, simulator.draw(simulator.usual_count, rng))
        voter = grow(Searcher(_part(reference, kept)))
        batches += Simulator(voter.searcher).map_hits(partial(_examples, voter), queries, n_jobs)
        draws.append(queries)
    examples = Examples(*map(np.concatenate, zip(*batches, strict=True)))
    epochs = max(_EPOCHS, _LEAST_EXAMPLES // max(len(examples.right), 1))
    return examples.fit(len(rank_names), seed, epochs), trained_mix(draws, species_rank(rank_names))


def hold_out(
    reference: Reference, queries: SimulatedQueries
) -> tuple[np.ndarray, SimulatedQueries]:
    """Which rows to keep, and the queries that hide none of those, in their first proportions."""
    size, taxonomy = len(reference.nodes), reference.taxonomy
    kept, room = np.ones(size, np.bool_), int(_HELD_OUT * size)
    for start, end in queries.left_out.tolist():
        # One large genus must not take the room of many small ones.
        if 0 < end - start <= min(room, 1 + _HELD_OUT * size / 5):
            room -= np.count_nonzero(kept[start:end])
            kept[start:end] = False
    kept_before = np.append(0, np.cumsum(kept))
    unseen = np.diff(kept_before[queries.left_out])[:, 0] == 0
    # Nor may other queries take away what it should know: a new species' genus, for one.
    taxa = queries.truth.clip(ROOT)
    first, end = np.searchsorted(reference.nodes, [taxa, taxonomy.ends[taxa]])
    should_know = (first < queries.left_out[:, :1]) | (end > queries.left_out[:, 1:])
    usable = unseen & np.all((kept_before[end] > kept_before[first]) == should_know, axis=1)
    by_kind = [np.flatnonzero(usable & (queries.origins == kind)) for kind in Origin]
    wanted = np.rint(_HELD_OUT * np.bincount(queries.origins, minlength=len(Origin))).astype(int)
    rows = np.concatenate(
        [np.resize(own, count) for own, count in zip(by_kind, wanted, strict=True) if len(own)]
    )
    chosen = queries.take(rows)
    return kept, chosen._replace(left_out=np.zeros_like(chosen.left_out))


def _part(reference: Reference, kept: np.ndarray) -> Reference:
    """Some of the rows, under the same taxonomy, so that a node keeps its meaning."""
    nodes = reference.nodes[kept]
    nodes.flags.writeable = False
    return Reference(reference.sequences.take(np.flatnonzero(kept)), nodes, reference.taxonomy)


def _some_genera(reference: Reference, rng: np.random.Generator) -> Reference:
    """Whole genera, so that species stay as crowded as they are. Of other references, a sample."""
    taxonomy, size = reference.taxonomy, len(reference.nodes)
    genera = taxonomy.ancestors[reference.nodes, genus_rank(taxonomy.rank_names)]
    draws = np.where(genera < 0, rng.random(size), rng.random(len(taxonomy))[genera])
    return _part(reference, draws <= np.sort(draws)[_MOST_REFERENCES])


def _examples(voter: Voter, queries: SimulatedQueries, hits: Hits) -> tuple[np.ndarray, ...]:
    """The columns of `Examples`, for each name that can be judged."""
    evidence = gather_evidence(voter.reference, hits, *voter.vote(hits), None)
    ranks = voter.reference.taxonomy.ranks[evidence.taxa]
    truth = queries.truth[evidence.reads, ranks]
    of_queries = queries.kinds[evidence.reads], queries.weights[evidence.reads]
    columns = evidence.features, ranks, truth == evidence.taxa, *of_queries
    return tuple(column[truth != UNKNOWN] for column in columns)
