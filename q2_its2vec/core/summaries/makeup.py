"""What a reference holds: its taxa, and the spacers that its sequences cover."""

import numpy as np
import pandas as pd

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step1_spacers.spacers import Spacers
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy, species_rank

# What a sequence covers. The position is 1 for ITS1 plus 2 for ITS2.
COVERAGES = ("No rRNA landmark", "ITS1", "ITS2", "Full ITS")
UNKNOWN, ITS1, ITS2, FULL = range(len(COVERAGES))
SPACERS_OF = {FULL: [0, 1], ITS1: [0], ITS2: [1]}


def coverages(spacers: Spacers) -> np.ndarray:
    """Each sequence's position in `COVERAGES`."""
    present = spacers.spans[:, :, 1] > spacers.spans[:, :, 0]
    return np.where(spacers.strands != 0, present @ [ITS1, ITS2], UNKNOWN)


def readable_name(taxonomy: Taxonomy, node: int) -> str:
    """A taxon's name. The code of a species hypothesis follows the deepest name above it."""
    last = species_rank(taxonomy.rank_names)
    named = int(taxonomy.ancestors[node, : last + 1].max(initial=ROOT))
    name = taxonomy.name(named).replace("_", " ")
    if named == node:
        return name
    code = taxonomy.name(node)
    return f"{name} ({code})" if taxonomy.ranks[named] == last else f"{name} sp. ({code})"


def taxon_table(reference: Reference) -> pd.DataFrame:
    """One row a named taxon, by rank and then by size."""
    taxonomy = reference.taxonomy
    nodes = np.arange(1, len(taxonomy))
    species = np.flatnonzero(taxonomy.ranks == species_rank(taxonomy.rank_names))

    def within(members: np.ndarray) -> np.ndarray:
        return np.searchsorted(members, taxonomy.ends[nodes]) - np.searchsorted(members, nodes)

    table = pd.DataFrame(
        {
            "Rank": np.array(taxonomy.rank_names)[taxonomy.ranks[nodes]],
            "Name": [taxonomy.name(node) for node in nodes],
            "Sequences": within(reference.nodes),
            "Species": within(species),
            "Lineage": [taxonomy.lineage(node) for node in nodes],
        }
    )
    return table.iloc[np.lexsort((-table["Sequences"], taxonomy.ranks[nodes]))]


def rank_table(taxa: pd.DataFrame, n_sequences: int) -> pd.DataFrame:
    """One row a rank of a `taxon_table`."""
    sizes = taxa.groupby("Rank", sort=False)["Sequences"]
    table = {
        "Taxa": sizes.size(),
        "Taxa with one sequence": sizes.agg(lambda size: int((size == 1).sum())),
        "Median sequences a taxon": sizes.median(),
        "Sequences named": sizes.sum(),
        "Sequences named (%)": 100 * sizes.sum() / n_sequences,
    }
    return pd.DataFrame(table).reset_index()
