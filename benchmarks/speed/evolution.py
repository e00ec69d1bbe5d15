"""Large references and many distinct reads, simulated by evolving real sequences.

New species descend from real ones within their genera, so crowded genera grow most. Spacers change
fifty times as fast as 5.8S and the flanks.
"""

from collections.abc import Iterator

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.taxonomy.lineages import bare_name, is_placeholder, split_lineage

_SPECIES_DIVERGENCE = (0.015, 0.06)
_STRAIN_DIVERGENCE = (0.0, 0.01)
_READ_DIVERGENCE = 0.01
_GENE_RATE = 0.02
# Most species have one sequence and a few have hundreds, as in UNITE+INSD.
_ABUNDANCE_SIGMA = 1.5
_BATCH = 10_000
_RANKS_ABOVE_GENUS = 5


def evolve_reference(
    real: Sequences, lineages: list[str], n_species: int, n_references: int, seed: int = 0
) -> tuple[Sequences, list[str]]:
    """Grow a real reference of seven ranks to so many named species and so many sequences."""
    rng = np.random.default_rng(seed)
    founders = rng.permutation(len(real))[:n_species]
    species = real.take(founders)
    species = species.flipped(find_spacers(species).strands < 0)
    genera = [_genus(lineages[row], row) for row in founders]
    while len(species) < n_species:
        # In generations, so that new species have descendants too.
        parents = rng.integers(
            len(species), size=min(len(species) // 4 + 1, n_species - len(species))
        )
        children = _descendants(species, parents, _SPECIES_DIVERGENCE, rng)
        species = Sequences.concatenate([species, *children])
        genera += [genera[parent] for parent in parents]
    names = [
        f"{genus};s__{bare_name(split_lineage(genus)[-1])}_sim{number}"
        for number, genus in enumerate(genera)
    ]
    abundance = rng.lognormal(sigma=_ABUNDANCE_SIGMA, size=n_species)
    parents = rng.choice(n_species, n_references - n_species, p=abundance / abundance.sum())
    grown = Sequences.concatenate(
        [species, *_descendants(species, parents, _STRAIN_DIVERGENCE, rng)]
    )
    ids = [f"SIM{number:07}" for number in range(n_references)]
    return Sequences(ids, grown.codes, grown.offsets), names + [names[row] for row in parents]


def distinct_reads(sources: Sequences, count: int, seed: int = 0) -> Iterator[Sequences]:
    """Batches of mutated copies of the sources, no two alike, so that no cache can help."""
    rng = np.random.default_rng(seed)
    seen: set[int] = set()
    while len(seen) < count:
        drawn = rng.integers(len(sources), size=min(_BATCH, count - len(seen)))
        reads, first, fresh = mutate(sources.take(drawn), _READ_DIVERGENCE, rng), len(seen), []
        for row, key in enumerate(map(hash, reads.rows())):
            if key not in seen:
                seen.add(key)
                fresh.append(row)
        reads = reads.take(fresh)
        yield Sequences([f"read{n}" for n in range(first, len(seen))], reads.codes, reads.offsets)


def _genus(lineage: str, row: int) -> str:
    """The lineage down to its genus, which is made up where the real one is not known."""
    names = split_lineage(lineage)
    higher, genus = names[:_RANKS_ABOVE_GENUS], names[_RANKS_ABOVE_GENUS]
    return ";".join([*higher, f"g__Sim{row}" if is_placeholder(genus) else genus])


def _descendants(
    ancestors: Sequences,
    parents: np.ndarray,
    divergence: tuple[float, float],
    rng: np.random.Generator,
) -> Iterator[Sequences]:
    for first in range(0, len(parents), _BATCH):
        batch = ancestors.take(parents[first : first + _BATCH])
        yield mutate(batch, rng.uniform(*divergence, len(batch)), rng, _variability(batch))


def _variability(sequences: Sequences) -> np.ndarray:
    """For each base, 1 in a spacer and `_GENE_RATE` elsewhere."""
    spans = find_spacers(sequences, strand=1).spans + sequences.offsets[:-1, None, None]
    edges = np.zeros(len(sequences.codes) + 1, np.int8)
    np.add.at(edges, spans[..., 0], 1)
    np.add.at(edges, spans[..., 1], -1)
    return np.where(np.cumsum(edges[:-1], dtype=np.int8) > 0, np.float32(1), np.float32(_GENE_RATE))
