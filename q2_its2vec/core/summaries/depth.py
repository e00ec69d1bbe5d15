"""How deep a classification names its reads, whichever classifier wrote it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.step5_naming import table as naming
from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.core.step5_naming.table import FEATURE_ID, IDENTITY, NEAREST, STOP_REASON, TAXON
from q2_its2vec.core.taxonomy.tree import UNASSIGNED, Taxonomy, species_rank

FEATURES = "Features"
ABUNDANCE = "Abundance"
NAMED_TO = "Named to"
GROUP = "Group"


@dataclass(frozen=True, eq=False)
class Depths:
    """A classification, with each feature's place in the tree that its lineages form.

    Attributes
    ----------
    features
        One row a feature: its ID, its abundance if known, its deepest rank and all its evidence.
    levels
        "Unassigned", then the ranks. A feature's depth is a position here.
    samples
        Given a feature table, each sample's abundance at each level.
    """

    features: pd.DataFrame
    taxonomy: Taxonomy
    nodes: np.ndarray
    levels: list[str]
    samples: pd.DataFrame | None = None

    @classmethod
    def of(cls, classification: pd.DataFrame) -> Depths:
        """Read a table of text, indexed by feature, with a Taxon column and any others."""
        taxonomy, nodes = Taxonomy.build(classification[TAXON].tolist())
        # Evidence columns also show the ranks that no read reached.
        opening, closing = naming.rank_column("\0").split("\0")
        per_rank = [column for column in classification if column.startswith(opening)]
        stated = [column.removeprefix(opening).removesuffix(closing) for column in per_rank]
        levels = [UNASSIGNED, *max(stated, list(taxonomy.rank_names), key=len)]

        features = classification.rename_axis(FEATURE_ID).reset_index()
        for column in features.columns.intersection([naming.CONFIDENCE, IDENTITY, *per_rank]):
            features[column] = pd.to_numeric(features[column], errors="coerce").astype(float)
        if IDENTITY in features:
            # classify leaves no cell blank, and writes 0 where it aligned nothing.
            features[IDENTITY] = features[IDENTITY].where(features[IDENTITY] > 0)
        features[NAMED_TO] = np.array(levels)[taxonomy.ranks[nodes] + 1]
        return cls(features, taxonomy, nodes, levels)

    def with_table(self, counts: sparse.spmatrix, ids: list[str], samples: list[str]) -> Depths:
        """Add abundances from a table of features (`ids`) by samples."""
        rows = pd.Index(self.features[FEATURE_ID]).get_indexer(ids)
        if (rows < 0).any():
            missing = listed(ids[row] for row in np.flatnonzero(rows < 0))
            raise InputError(
                f"Some features of the table are not in the classification: {missing}."
            )
        abundance = np.zeros(len(self.features))
        abundance[rows] = np.asarray(counts.sum(axis=1)).ravel()
        if not abundance.any():
            raise InputError("The feature table holds no reads.")
        by_level = counts.T @ np.eye(len(self.levels))[self.depths[rows]]
        return Depths(
            self.features.assign(**{ABUNDANCE: pd.to_numeric(abundance, downcast="integer")}),
            self.taxonomy,
            self.nodes,
            self.levels,
            pd.DataFrame(by_level, pd.Index(samples, name="Sample"), self.levels),
        )

    @property
    def depths(self) -> np.ndarray:
        """Each feature's position in `levels`."""
        return self.taxonomy.ranks[self.nodes] + 1

    @property
    def species(self) -> int:
        """The position in `levels` that counts as species."""
        return species_rank(self.levels[1:]) + 1

    @property
    def weights(self) -> pd.DataFrame:
        """What each feature counts for: one, and its abundance if that is known."""
        weights = self.features.filter([ABUNDANCE]).astype(float)
        weights.insert(0, FEATURES, 1.0)
        return weights

    def by_level(self) -> pd.DataFrame:
        """The weight of the features whose name ends at each level."""
        totals = self.weights.groupby(self.features[NAMED_TO]).sum()
        return totals.reindex(self.levels, fill_value=0)

    def reached(self) -> pd.DataFrame:
        """The percentage with a name at each rank. A species hypothesis may lack a species name."""
        weights, named = self.weights, self.taxonomy.ancestors[self.nodes] >= 0
        ranks = self.levels[1:]
        totals = pd.DataFrame(
            named.T @ weights.to_numpy(), ranks[: named.shape[1]], weights.columns
        )
        return 100 * totals.reindex(ranks, fill_value=0) / weights.sum()

    def by_taxon(self, rank: int, weight: str) -> pd.DataFrame:
        """For each taxon of a rank, largest first, the weight that ends at each level."""
        taxa = self.taxonomy.ancestors[self.nodes, rank]
        totals = self.weights[weight].groupby([taxa, self.depths]).sum().unstack(fill_value=0)
        totals = totals.drop(index=-1, errors="ignore").rename(columns=self.levels.__getitem__)
        order = totals.sum(axis=1).sort_values(ascending=False, kind="stable").index
        return totals.loc[order, totals.any()].rename(index=self.taxonomy.name)

    def short_of_species(self) -> pd.Series:
        """Which features have a name, but one that ends above species."""
        return pd.Series((self.depths > 0) & (self.depths < self.species))

    def likely_new(self, identity: float) -> pd.Series | None:
        """Which of those are below this percent identity to every reference; None if unmeasured."""
        if IDENTITY not in self.features or self.features[IDENTITY].isna().all():
            return None
        long_enough = self.features.get(STOP_REASON) != Stop.TOO_SHORT.value
        return self.short_of_species() & long_enough & (self.features[IDENTITY] < identity)


def group_new_species(features: pd.DataFrame, identity: float) -> pd.Series:
    """Number the groups of features that could be one species, in order of first appearance.

    Such features share their nearest reference, and if they are `identity` percent alike, their
    identities to it differ by no more than the rest. Other species can join them by chance.
    """
    nearest = features.get(NEAREST, features[TAXON])
    leaders: dict[int, int] = {}
    leader, home, least = -1, None, 0.0
    for reference, own, row in sorted(
        zip(nearest, features[IDENTITY], features.index, strict=True)
    ):
        if reference != home or own - least > 100 - identity:
            leader, home, least = row, reference, own
        leaders[row] = leader
    return pd.Series(pd.factorize(features.index.map(leaders))[0] + 1, features.index, name=GROUP)
