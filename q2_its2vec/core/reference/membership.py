"""Which references each taxon holds, as arrays for kernels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.taxonomy.tree import Taxonomy, genus_rank, species_rank


class Membership(NamedTuple):
    """The tree, each reference's node, and the rows and classes that each taxon holds.

    `genus` and `species` are ranks. `epithets` numbers the stems of the species' epithets, which a
    move to another genus keeps; 0 is none.
    """

    ancestors: np.ndarray
    parents: np.ndarray
    ranks: np.ndarray
    nodes: np.ndarray
    first_rows: np.ndarray
    end_rows: np.ndarray
    classes_before: np.ndarray
    genus: int
    species: int
    epithets: np.ndarray

    @classmethod
    def of(cls, taxonomy: Taxonomy, nodes: np.ndarray) -> Membership:
        """Count references that are sorted by their nodes."""
        first_rows = np.searchsorted(nodes, np.arange(len(taxonomy)))
        end_rows = np.searchsorted(nodes, taxonomy.ends)
        classes_before = np.cumsum(np.r_[0, nodes[1:] != nodes[:-1], 1])
        tree = taxonomy.ancestors, taxonomy.parents, taxonomy.ranks
        ranks = genus_rank(taxonomy.rank_names), species_rank(taxonomy.rank_names)
        return cls(*tree, nodes, first_rows, end_rows, classes_before, *ranks, _epithets(taxonomy))


def _epithets(taxonomy: Taxonomy) -> np.ndarray:
    species = taxonomy.ancestors[:, species_rank(taxonomy.rank_names)]
    numbers, stems = np.zeros(len(taxonomy) + 1, np.int32), {"": 0}
    for node in np.unique(species[species >= 0]).tolist():
        epithet = taxonomy.labels[node].replace("_", " ").rpartition(" ")[2]
        # The ending follows the genus's gender: albus, alba, album.
        numbers[node] = stems.setdefault(epithet.rstrip("aeimrsu"), len(stems))
    own: np.ndarray = numbers[species]
    return own
