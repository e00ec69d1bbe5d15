"""A reference split into a smaller one and queries, so that no case's queries are looked at."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers, has_both_spacers
from q2_its2vec.core.taxonomy.tree import species_rank

_SHARE_OF_SPECIES, _SHARE_OF_GENERA, _SHARE_OF_STRAINS = 0.3, 0.08, 0.5
# As much of 5.8S as the usual primers leave on a read.
_GENE_KEPT = 30


class Split(NamedTuple):
    """What is kept, and queries with their true taxon at each rank.

    The kept reference has the whole taxonomy, in which some taxa now have no sequence.
    """

    reference: Reference
    queries: Sequences
    truth: np.ndarray
    regions: list[str]


def hold_out(reference: Reference, seed: int = 0) -> Split:
    """Hold out genera, species and single strains; one of a species is read in three regions."""
    rng, taxonomy = np.random.default_rng(seed), reference.taxonomy
    lineages, rank = taxonomy.ancestors[reference.nodes], species_rank(taxonomy.rank_names)
    genera, species = lineages[:, rank - 1], lineages[:, rank]
    # Without a name the taxon is -1, and draws the last number, which is never chosen.
    draws = np.append(rng.random(len(taxonomy)), 1)
    held = (draws[species] < _SHARE_OF_SPECIES) | (draws[genera] < _SHARE_OF_GENERA)

    order = rng.permutation(np.flatnonzero((species >= 0) & (genera >= 0)))
    _, firsts, sizes = np.unique(species[order], return_index=True, return_counts=True)
    rows = order[firsts]
    held[rows[(sizes > 1) & (rng.random(len(rows)) < _SHARE_OF_STRAINS)]] = True
    rows = rows[held[rows]]
    full = reference.sequences.take(rows)
    spans = find_spacers(full, 1).spans
    has_both = np.flatnonzero(has_both_spacers(spans))
    both, spans = full.take(has_both), spans[has_both]
    its1 = both.cut(0, spans[:, 0, 1] + _GENE_KEPT)
    its2 = both.cut(spans[:, 1, 0] - _GENE_KEPT, both.lengths)
    rows = np.concatenate([rows, rows[has_both], rows[has_both]])

    nodes = reference.nodes[~held]
    nodes.flags.writeable = False
    kept = Reference(reference.sequences.take(np.flatnonzero(~held)), nodes, taxonomy)
    regions = ["full"] * len(full) + ["its1"] * len(its1) + ["its2"] * len(its2)
    return Split(kept, Sequences.concatenate([full, its1, its2]), lineages[rows], regions)
