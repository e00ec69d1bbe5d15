"""Lineages as a column for each rank, the form of phyloseq's taxonomy table."""

import numpy as np

from q2_its2vec.core.taxonomy.tree import Taxonomy

# What R and pandas read as a missing value.
NO_NAME = "NA"


class RankColumns:
    """Splits the lineages of one reference into names without their rank prefixes."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._nodes = {taxonomy.lineage(node): node for node in range(len(taxonomy))}
        self._names = np.array([*map(taxonomy.name, range(len(taxonomy))), NO_NAME], object)

    def __call__(self, lineages: np.ndarray) -> dict[str, np.ndarray]:
        """A column for each rank; a placeholder, such as incertae sedis, is no name."""
        paths = self._taxonomy.ancestors[[self._nodes[lineage] for lineage in lineages]]
        headers = [rank.title().replace(" ", "_") for rank in self._taxonomy.rank_names]
        return dict(zip(headers, self._names[paths.T], strict=True))
