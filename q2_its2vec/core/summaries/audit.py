"""Where a reference cannot be relied on: species that share a sequence, and doubtful labels."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step1_spacers.spacers import Spacers
from q2_its2vec.core.step5_naming.table import FEATURE_ID
from q2_its2vec.core.summaries.makeup import COVERAGES, SPACERS_OF, UNKNOWN, coverages
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy, species_rank

# How alike two sequences must be for one's label to speak against the other's.
CLOSE_FOR_SPECIES = 0.99
CLOSE_FOR_GENUS = 0.95
CLOSE_FOR_HIGHER = 0.90
FEWEST_DISSENTERS = 2
DISSENTING_SHARE = 0.8

_GROUP_COLUMNS = ["Region", "Species", "Names", "Common rank", "Common taxon", "Example reference"]


class Twins(NamedTuple):
    """Species that share a sequence: counts for each region, and one row a group of them."""

    regions: pd.DataFrame
    groups: pd.DataFrame


def twin_species(reference: Reference, spacers: Spacers) -> Twins:
    """Find the species whose spacers are the same, base for base, in each region."""
    taxonomy = reference.taxonomy
    species = taxonomy.ancestors[reference.nodes, species_rank(taxonomy.rank_names)]
    regions, groups = [], []
    for region, rows, variants in _variants(reference, spacers, species >= 0):
        owners = defaultdict(set)
        for variant, owner in zip(variants.tolist(), species[rows].tolist(), strict=True):
            owners[variant].add(owner)
        shared = np.array([len(owners[variant]) > 1 for variant in variants.tolist()])
        by_species = pd.Series(shared).groupby(species[rows])
        regions.append(
            {
                "Region": region,
                "Species": by_species.ngroups,
                "Share some sequences": by_species.any().sum() - by_species.all().sum(),
                "Share every sequence": by_species.all().sum(),
            }
        )
        pairs = zip(variants[shared], rows[shared], strict=True)
        examples = {tuple(sorted(owners[variant])): row for variant, row in pairs}
        for members in sorted(examples, key=len, reverse=True):
            common = taxonomy.common_ancestor(members[0], members[-1])
            names = "; ".join(map(taxonomy.name, members))
            example = reference.sequences.ids[examples[members]]
            groups.append([region, len(members), names, *_described(taxonomy, common), example])
    return Twins(pd.DataFrame(regions), pd.DataFrame(groups, columns=_GROUP_COLUMNS))


def doubtful_labels(
    reference: Reference, neighbours: np.ndarray, identities: np.ndarray
) -> pd.DataFrame:
    """List the references whose close neighbours agree on another name, highest rank first.

    `neighbours` and `identities` are as `nearest_others` gives them: best first, padded with -1.
    """
    taxonomy, ids = reference.taxonomy, reference.sequences.ids
    last = species_rank(taxonomy.rank_names)
    reported = np.zeros(len(ids), bool)
    tables = []
    for rank in range(last + 1):
        own = taxonomy.ancestors[reference.nodes, rank]
        level = {last: CLOSE_FOR_SPECIES, last - 1: CLOSE_FOR_GENUS}.get(rank, CLOSE_FOR_HIGHER)
        close = (neighbours >= 0) & (identities >= np.float32(level))
        theirs = np.where(close, own[neighbours], -1)
        best = np.argmax(theirs >= 0, axis=1)
        rival = theirs[np.arange(len(ids)), best]
        voters, dissenters = (theirs >= 0).sum(axis=1), (theirs == rival[:, None]).sum(axis=1)
        supporting = np.where(theirs == own[:, None], identities, 0).max(axis=1)
        doubtful = (
            (own >= 0)
            & (rival >= 0)
            & (identities[np.arange(len(ids)), best] > supporting)
            & (dissenters >= np.maximum(FEWEST_DISSENTERS, DISSENTING_SHARE * voters))
        )
        rows = np.flatnonzero(doubtful & ~reported)
        reported |= doubtful
        nearest = neighbours[rows, best[rows]]
        table = {
            FEATURE_ID: [ids[row] for row in rows],
            "Rank": taxonomy.rank_names[rank],
            "Its label": [taxonomy.name(node) for node in own[rows]],
            "Neighbours' label": [taxonomy.name(node) for node in rival[rows]],
            "Neighbours agreeing": dissenters[rows],
            "Close neighbours": voters[rows],
            "Identity (%)": 100 * identities[rows, best[rows]],
            "Nearest": [ids[row] for row in nearest],
            "Its lineage": [taxonomy.lineage(node) for node in reference.nodes[rows]],
            "Nearest's lineage": [taxonomy.lineage(node) for node in reference.nodes[nearest]],
        }
        tables.append(pd.DataFrame(table).sort_values("Identity (%)", ascending=False))
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _variants(
    reference: Reference, spacers: Spacers, wanted: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each region, the wanted rows that cover it, and a number for each distinct sequence of it."""
    covered = coverages(spacers)
    cuts = (reference.sequences.cut(*spacers.spans[:, side].T) for side in range(2))
    numbers = np.column_stack([pd.factorize(pd.Series(list(cut.rows())))[0] for cut in cuts])
    regions = [(COVERAGES[bits], covered & bits == bits, at) for bits, at in SPACERS_OF.items()]
    for name, covering, sides in [*regions, (COVERAGES[UNKNOWN], covered == UNKNOWN, [0, 1])]:
        rows = np.flatnonzero(covering & wanted)
        if len(rows):
            variants = np.unique(numbers[rows][:, sides], axis=0, return_inverse=True)[1]
            yield name, rows, variants.ravel()


def _described(taxonomy: Taxonomy, node: int) -> tuple[str, str]:
    if node == ROOT:
        return "none", "none"
    return taxonomy.rank_names[taxonomy.ranks[node]], taxonomy.name(node)
