"""Which references each taxon holds, as arrays for kernels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.taxonomy.tree import Taxonomy


class Membership(NamedTuple):
    """The tree, each reference's node, and the rows and classes that each taxon holds."""

    ancestors: np.ndarray
    parents: np.ndarray
    ranks: np.ndarray
    nodes: np.ndarray
    first_rows: np.ndarray
    end_rows: np.ndarray
    classes_before: np.ndarray

    @classmethod
    def of(cls, taxonomy: Taxonomy, nodes: np.ndarray) -> Membership:
        """Count references that are sorted by their nodes."""
        first_rows = np.searchsorted(nodes, np.arange(len(taxonomy)))
        end_rows = np.searchsorted(nodes, taxonomy.ends)
        classes_before = np.cumsum(np.r_[0, nodes[1:] != nodes[:-1], 1])
        tree = taxonomy.ancestors, taxonomy.parents, taxonomy.ranks
        return cls(*tree, nodes, first_rows, end_rows, classes_before)
