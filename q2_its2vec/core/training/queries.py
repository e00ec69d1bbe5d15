"""Simulated queries: reads with known answers, made from the reference itself.

Real samples hold strains of known species, new species and new genera.
A query imitates one of them by hiding part of the reference from its search.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import SHORTEST_READ
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import has_both_spacers
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import BATCH, Searcher
from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.taxonomy.tree import genus_rank, species_rank


class Origin(IntEnum):
    """How a query was made: as one of the `QueryKind`, or as a mutated stand-in for a new taxon."""

    SIMULATED_STRAIN = QueryKind.SIMULATED_STRAIN
    KNOWN_SPECIES = QueryKind.KNOWN_SPECIES
    NEW_SPECIES = QueryKind.NEW_SPECIES
    NEW_GENUS = QueryKind.NEW_GENUS
    SIMULATED_RELATIVE = len(QueryKind)


Result = TypeVar("Result")

# In place of a true taxon: one that the lineage does not give, and one that no reference has.
UNKNOWN, NEW = -1, -2
REGIONS = ("whole", "ITS1", "ITS2", "partial")

_QUERIES_OF_A_REFERENCE = 10
_QUERIES = (2000, 80_000)
# What we expect of a sample, in the order of Origin. Where the reference has several strains of
# a species, queries use those. Where it keeps one of each cluster, as UNITE does, its own members
# would teach that every near match is a new species, so strains are simulated.
_MIX_WITH_STRAINS = np.array([0.18, 0.46, 0.27, 0.09, 0.2])
_MIX_WITHOUT_STRAINS = np.array([0.7, 0.1, 0.15, 0.05, 0.2])
# In a culture collection, about this share of a species' members has another within this distance.
_RICH_IN_STRAINS, _STRAIN_DISTANCE = 0.7, 0.01
_PROBES = 2000
# Evened kinds are drawn in proportion to this power of their shares.
_EVENING = 1 / 3
# Single reads of short runs cover part of an amplicon, more often its start than its end.
_PARTIAL_SHARE, _FROM_THE_END = 0.25, 0.3
_PARTIAL_LENGTHS = (50, 300)
# As much of 5.8S as the usual primers leave on a read.
_GENE_KEPT = 30
# Of the simulated strains, without and with real ones. References seldom keep exact copies.
_IDENTICAL_STRAINS = (0.25, 0.8)
_MEAN_STRAIN_DIVERGENCE = 0.01
# Below so many taxa to leave out, a kind of query gives way to simulated ones.
_ENOUGH_TAXA = 100
# Rules of thumb for the divergence at which a relative is of another species, genus, family ...
_DIVERGENCE_OF_RANKS = np.array([0.03, 0.10, 0.15, 0.20, 0.25, 0.30])


class SimulatedQueries(NamedTuple):
    """Reads, and for each the rows hidden from it, its true taxa, and how it was made.

    Counted by their `weights`, they are in the proportions that we expect of a sample.
    """

    reads: Sequences
    left_out: np.ndarray
    truth: np.ndarray
    origins: np.ndarray
    regions: np.ndarray
    kinds: np.ndarray
    sources: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> SimulatedQueries:
        """The queries of these numbers."""
        return SimulatedQueries(self.reads.take(rows), *(column[rows] for column in self[1:]))

    def batches(self, size: int) -> Iterator[SimulatedQueries]:
        """Consecutive runs of at most `size` queries."""
        for number, reads in enumerate(self.reads.batches(size)):
            rows = slice(number * size, (number + 1) * size)
            yield SimulatedQueries(reads, *(column[rows] for column in self[1:]))


class Simulator:
    """Draws queries from one reference, and searches with them."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher, reference = searcher, searcher.reference
        if np.diff(reference.spacers.spans).sum(axis=(1, 2)).max() < SHORTEST_READ:
            raise too_small()
        self.with_strains = share_with_strains(searcher)
        self.usual_count = int(np.clip(_QUERIES_OF_A_REFERENCE * len(reference.nodes), *_QUERIES))

    def draw(self, count: int, rng: np.random.Generator, evened: bool = False) -> SimulatedQueries:
        """Draw queries of every kind and region; if `evened`, more of rare kinds, weighing less."""
        return simulate_queries(self.searcher.reference, self.with_strains, count, rng, evened)

    def map_hits(
        self,
        function: Callable[[SimulatedQueries, Hits], Result],
        queries: SimulatedQueries,
        n_jobs: int,
    ) -> list[Result]:
        """Call the function on each batch of the queries and on its hits."""

        def work(batch: SimulatedQueries) -> Result:
            located = locate(batch.reads, 1, self.searcher.reference)
            return function(batch, self.searcher.search(located, batch.left_out))

        return list(map_threads(work, queries.batches(BATCH), n_jobs))


def too_small() -> InputError:
    """The error for a reference whose queries leave nothing to learn from."""
    return InputError(
        "The reference is too small to calibrate: it needs at least two names, and sequences "
        f"with at least {SHORTEST_READ} unambiguous bases outside the rRNA genes."
    )


def share_with_strains(searcher: Searcher) -> float:
    """Of the references with others of their species, the share that has a very near one.

    It is scaled so that 1 means a reference as rich in strains as a culture collection.
    """
    reference = searcher.reference
    species = _members(reference, species_rank(reference.taxonomy.rank_names))
    rows = np.flatnonzero(np.diff(species)[:, 0] > 1)
    rows = rows[:: 1 + len(rows) // _PROBES]
    hits = searcher.search_references(rows)
    own = (species[rows, :1] <= hits.rows) & (hits.rows < species[rows, 1:])
    near = (own & (hits.distances <= _STRAIN_DISTANCE)).any(axis=1)
    return min(float(near.sum() / max(len(rows), _ENOUGH_TAXA)) / _RICH_IN_STRAINS, 1)


def simulate_queries(
    reference: Reference,
    with_strains: float,
    count: int,
    rng: np.random.Generator,
    evened: bool = False,
) -> SimulatedQueries:
    """Draw queries of every kind and region, given the reference's `share_with_strains`."""
    mix = with_strains * _MIX_WITH_STRAINS + (1 - with_strains) * _MIX_WITHOUT_STRAINS
    species = species_rank(reference.taxonomy.rank_names)
    rows, left_out, origins, weights = _draw_rows(reference, species, mix, count, rng, evened)
    reads, regions = _cut_amplicons(reference, rows, rng)

    strains, relatives = origins == Origin.SIMULATED_STRAIN, origins == Origin.SIMULATED_RELATIVE
    copied, diverged = _spread_evenly(count, (7, 11), rng)
    strains &= copied > np.interp(with_strains, (0, 1), _IDENTICAL_STRAINS)
    divergence = strains * -_MEAN_STRAIN_DIVERGENCE * np.log1p(-diverged)
    divergence += relatives * rng.uniform(0.01, _DIVERGENCE_OF_RANKS[-1], count)
    reads = mutate(reads, divergence, rng)

    truth = reference.taxonomy.ancestors[reference.nodes[rows]]
    first_new = species + 1 - np.searchsorted(_DIVERGENCE_OF_RANKS, divergence)
    is_new = np.arange(truth.shape[1]) >= np.maximum(first_new, 1)[:, None]
    truth[is_new & (relatives & (first_new <= species))[:, None]] = NEW
    as_relative = (truth[:, [species, genus_rank(reference.taxonomy.rank_names)]] == NEW).sum(
        axis=1
    )
    stand_ins = np.array([QueryKind.SIMULATED_STRAIN, QueryKind.NEW_SPECIES, QueryKind.NEW_GENUS])
    kinds = np.where(relatives, stand_ins[as_relative], origins)
    queries = SimulatedQueries(reads, left_out, truth, origins, regions, kinds, rows, weights)
    return queries.take(rng.permutation(count))


def _spread_evenly(count: int, primes: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """For each prime, numbers from 0 to 1 of which any run covers that range evenly.

    Each taxon's queries are then of all sorts, and the seed decides less than with free draws.
    """
    numbers: np.ndarray = (
        rng.random(len(primes)) + np.arange(count)[:, None] * np.sqrt(primes)
    ) % 1
    return numbers.T


def _in_proportion(shares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling: places in rising order, each within one of its expected count."""
    bounds = np.cumsum(shares)
    places = (rng.random() + np.arange(count)) / count * bounds[-1]
    return np.searchsorted(bounds, places, "right")


def _members(reference: Reference, rank: int) -> np.ndarray:
    """For each row, the range of rows of its taxon at a rank; empty where that has no name."""
    taxa = reference.taxonomy.ancestors[reference.nodes, rank]
    bounds = np.searchsorted(reference.nodes, [taxa, reference.taxonomy.ends[taxa]]).T
    return bounds * (taxa >= 0)[:, None]


def _draw_rows(
    reference: Reference,
    species: int,
    mix: np.ndarray,
    count: int,
    rng: np.random.Generator,
    evened: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    every = np.arange(len(reference.nodes))
    itself = np.column_stack([every, every + 1])
    own_species, own_genus = (
        _members(reference, species),
        _members(reference, genus_rank(reference.taxonomy.rank_names)),
    )
    in_species, in_genus = np.diff(own_species)[:, 0], np.diff(own_genus)[:, 0]

    def per_taxon(members: np.ndarray, eligible: np.ndarray) -> np.ndarray:
        return eligible / np.maximum(members, 1)

    # Species that are often sequenced are often met, though not in full proportion.
    met = np.maximum(in_species, 1) ** -0.5
    hidden = np.stack([0 * itself, itself, own_species, own_genus, 0 * itself])
    probabilities = np.stack(
        [
            met,
            met * (in_species > 1),
            per_taxon(in_species, (in_species > 0) & (in_species < len(every))),
            per_taxon(in_genus, (in_genus > 0) & (in_genus < len(every))),
            met,
        ]
    )
    supply = np.minimum(probabilities.sum(axis=1) / _ENOUGH_TAXA, 1)
    supply[Origin.SIMULATED_STRAIN] = 1
    supply[Origin.SIMULATED_RELATIVE] = 1 - supply[Origin.NEW_GENUS]
    expected = mix * supply / (mix @ supply)
    drawn = expected**_EVENING if evened else expected
    origins = _in_proportion(drawn, count, rng)
    kinds, counts = np.unique(origins, return_counts=True)
    rows = np.concatenate(
        [_in_proportion(probabilities[kind], n, rng) for kind, n in zip(kinds, counts, strict=True)]
    )
    weights = expected[origins] / drawn[origins] * drawn.sum()
    return rows, hidden[origins, rows], origins, weights.astype(np.float32)


def _cut_amplicons(
    reference: Reference, rows: np.ndarray, rng: np.random.Generator
) -> tuple[Sequences, np.ndarray]:
    sequences, spans, count = (
        reference.sequences.take(rows),
        reference.spacers.spans[rows],
        len(rows),
    )
    regions = (rng.integers(3) + np.arange(count)) % 3 * has_both_spacers(spans)
    starts = np.where(regions == 2, spans[:, 1, 0] - _GENE_KEPT, 0)
    ends = np.where(regions == 1, spans[:, 0, 1] + _GENE_KEPT, sequences.lengths)

    shortest, longest = np.log(_PARTIAL_LENGTHS)
    length, is_cut, side = _spread_evenly(count, (2, 3, 5), rng)
    kept = np.exp(shortest + (longest - shortest) * length).astype(int) + _GENE_KEPT
    partial = (is_cut < _PARTIAL_SHARE) & (kept < ends - starts)
    from_end = side < _FROM_THE_END
    starts = np.where(partial & from_end, ends - kept, starts)
    ends = np.where(partial, starts + kept, ends)
    return sequences.cut(starts, ends), np.where(partial, REGIONS.index("partial"), regions)
