"""How deep a classification names its reads, whichever classifier wrote it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.step4_methods.novelty import estimate_novelty
from q2_its2vec.core.step5_naming import table as naming
from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.core.step5_naming.table import FEATURE_ID, IDENTITY, NEAREST, STOP_REASON, TAXON
from q2_its2vec.core.taxonomy.tree import ROOT, UNASSIGNED, Taxonomy, species_rank

FEATURES = "Features"
ABUNDANCE = "Abundance"
NAMED_TO = "Named to"
GROUP = "Group"
# A low identity that these explain is no sign of a new species.
_NOT_NEW = (Stop.TOO_SHORT, Stop.CHIMERA, Stop.POOR_COVERAGE, Stop.UNNAMED_HYPOTHESIS)


@dataclass(frozen=True, eq=False)
class Depths:
    """A classification, with each feature's place in the tree that its lineages form.

    Attributes
    ----------
    features
        One row a feature: its ID, its abundance if known, its deepest rank and all its evidence.
    levels
        "Unassigned", then the ranks down to species. A feature's depth is the position here of its
        deepest name, so a species hypothesis without a species name counts as what is named above.
    has_hypothesis
        Whether each feature's lineage goes on below species.
    samples
        Given a feature table, each sample's abundance at each level.
    """

    features: pd.DataFrame
    taxonomy: Taxonomy
    nodes: np.ndarray
    levels: list[str]
    has_hypothesis: np.ndarray
    samples: pd.DataFrame | None = None

    @classmethod
    def of(cls, classification: pd.DataFrame) -> Depths:
        """Read a table of text, indexed by feature, with a Taxon column and any others."""
        taxonomy, nodes = Taxonomy.build(classification[TAXON].tolist())
        # Evidence columns also show the ranks that no read reached.
        opening, closing = naming.rank_column("\0").split("\0")
        per_rank = [column for column in classification if column.startswith(opening)]
        stated = [column.removeprefix(opening).removesuffix(closing) for column in per_rank]
        ranks = max(stated, list(taxonomy.rank_names), key=len)
        levels = [UNASSIGNED, *ranks[: species_rank(ranks) + 1]]
        named = taxonomy.ancestors[nodes, : len(levels) - 1].max(axis=1, initial=ROOT)

        features = classification.rename_axis(FEATURE_ID).reset_index()
        measured = features.columns.intersection([IDENTITY, naming.COVERAGE])
        numbers = [naming.CONFIDENCE, *naming.MIX_COLUMNS, *measured, *per_rank]
        for column in features.columns.intersection(numbers):
            features[column] = pd.to_numeric(features[column], errors="coerce").astype(float)
        # classify leaves no cell blank, and writes 0 where it aligned nothing.
        features[measured] = features[measured].where(features[measured] > 0)
        features[NAMED_TO] = np.array(levels)[taxonomy.ranks[named] + 1]
        return cls(features, taxonomy, named, levels, taxonomy.ranks[nodes] >= len(levels) - 1)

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
        abundances = {ABUNDANCE: pd.to_numeric(abundance, downcast="integer")}
        return replace(
            self,
            features=self.features.assign(**abundances),
            samples=pd.DataFrame(by_level, pd.Index(samples, name="Sample"), self.levels),
        )

    @property
    def depths(self) -> np.ndarray:
        """Each feature's position in `levels`."""
        return self.taxonomy.ranks[self.nodes] + 1

    @property
    def species(self) -> int:
        """The position in `levels` that counts as species."""
        return len(self.levels) - 1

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
        """The percentage named to each rank or deeper."""
        from_the_deepest = self.by_level()[::-1].cumsum()[::-1]
        return 100 * from_the_deepest[1:] / self.weights.sum()

    def by_reason(self, weight: str) -> pd.DataFrame:
        """For each stop reason, commonest first, the weight that ends at each level."""
        return self._by_group(self.features[STOP_REASON].replace("", "not given"), weight)

    def by_taxon(self, rank: int, weight: str) -> pd.DataFrame:
        """For each taxon of a rank, largest first, the weight that ends at each level."""
        taxa = self.taxonomy.ancestors[self.nodes, rank]
        totals = self._by_group(taxa, weight).drop(index=-1, errors="ignore")
        return totals.loc[:, totals.any()].rename(index=self.taxonomy.name)

    def _by_group(self, groups: np.ndarray | pd.Series, weight: str) -> pd.DataFrame:
        totals = self.weights[weight].groupby([groups, self.depths]).sum().unstack(fill_value=0)
        order = totals.sum(axis=1).sort_values(ascending=False, kind="stable").index
        return totals.loc[order].rename(columns=self.levels.__getitem__)

    def novelty(self) -> tuple[float, float] | None:
        """The named features' estimated share of new species, and the share that was assumed.

        None without those columns, or if tables that assumed different shares were merged.
        """
        rows = self.features.reindex(columns=naming.MIX_COLUMNS)[self.depths > 0].dropna()
        own, assumed = np.hsplit(rows.to_numpy(float), 2)
        if len(np.unique(assumed, axis=0)) != 1:
            return None
        return estimate_novelty(own, assumed[0]), assumed[0, 0]

    def short_of_species(self) -> pd.Series:
        """Which features have a name, but one that ends above species."""
        return pd.Series((self.depths > 0) & (self.depths < self.species))

    def likely_new(self, identity: float) -> pd.Series | None:
        """Which of those are below this percent identity to every reference; None if unmeasured."""
        if IDENTITY not in self.features or self.features[IDENTITY].isna().all():
            return None
        new = self.short_of_species() & ~self.has_hypothesis & (self.features[IDENTITY] < identity)
        if STOP_REASON in self.features:
            new &= ~self.features[STOP_REASON].isin([stop.value for stop in _NOT_NEW])
        return new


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
