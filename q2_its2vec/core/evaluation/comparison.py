"""Expected and observed lineages as numbered taxa, so that they compare rank by rank."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.step5_naming.table import CONFIDENCE, rank_column
from q2_its2vec.core.taxonomy.tree import ROOT, Taxonomy

UNNAMED = -1
# What q2-feature-classifier's consensus classifiers write.
_CONSENSUS = "Consensus"


def stated_confidences(answers: pd.DataFrame, rank: str = "") -> np.ndarray:
    """Each read's confidence at a rank if the table has it, else in its deepest name, else NaN."""
    for column in (rank_column(rank), CONFIDENCE, _CONSENSUS):
        if column in answers:
            return pd.to_numeric(answers[column], errors="coerce").to_numpy(float)
    return np.full(len(answers), np.nan)


class TaxonIndex:
    """One number for a taxon, however lineages spell it; 0 is the root.

    A taxon is known by its rank and name, so that a right name below a wrong one still counts, as
    in the papers. Its parent is added where the name is not enough: for bare epithets, and for
    names that one of the trusted taxonomies puts under several parents. Two taxonomies that merely
    disagree on where a genus belongs do not make it a homonym.
    """

    def __init__(self, trusted: Sequence[Sequence[str]], others: Iterable[str] = ()) -> None:
        lineages = list(dict.fromkeys(chain(*trusted, others)))
        tree, nodes = Taxonomy.build(lineages)
        self.rank_names = tree.rank_names
        self.names, self.ranks, self.parents = ["All"], [-1], [ROOT]
        self._node_of = dict(zip(lineages, nodes.tolist(), strict=True))
        in_trusted = np.array(
            [np.isin(np.arange(len(tree)), tree.ancestors[self._nodes(one)]) for one in trusted]
        )
        taxon_of = np.zeros(len(tree), np.int32)
        for rank in range(len(tree.rank_names)):
            members = np.flatnonzero(tree.ranks == rank)
            # A taxon takes the parent that it is first seen under, so the first taxonomy leads.
            members = members[np.lexsort(~in_trusted[::-1, members])]
            names = [tree.name(node).replace("_", " ") for node in members.tolist()]
            pairs = list(zip(names, taxon_of[tree.parents[members]].tolist(), strict=True))
            homes = (
                Counter(name for name, _ in set(compress(pairs, one[members])))
                for one in in_trusted
            )
            homonyms = {name for counts in homes for name, count in counts.items() if count > 1}
            taxon_of[members] = self._number(rank, pairs, homonyms)
        self._paths = np.where(tree.ancestors < 0, UNNAMED, taxon_of[tree.ancestors])

    def _number(self, rank: int, pairs: list[tuple[str, int]], homonyms: set[str]) -> list[int]:
        numbers: dict[tuple[str, int | None], int] = {}
        taxa = []
        for name, parent in pairs:
            needs_parent = name in homonyms or name[0].islower()
            taxon = numbers.setdefault((name, parent if needs_parent else None), len(self.names))
            if taxon == len(self.names):
                self.names.append(name)
                self.ranks.append(rank)
                self.parents.append(parent)
            taxa.append(taxon)
        return taxa

    def _nodes(self, lineages: Iterable[str]) -> list[int]:
        return [self._node_of[lineage] for lineage in lineages]

    def paths(self, lineages: Iterable[str]) -> np.ndarray:
        """Each lineage's taxon at each rank, or `UNNAMED`."""
        return self._paths[self._nodes(lineages)]


class Truth(NamedTuple):
    """For each read and rank: its taxon, and whether to expect that name, no name, or neither."""

    taxa: np.ndarray
    known: np.ndarray
    novel: np.ndarray

    def take(self, rows: np.ndarray) -> Truth:
        """The same for some of the reads."""
        return Truth(self.taxa[rows], self.known[rows], self.novel[rows])


@dataclass(frozen=True, eq=False)
class Comparison:
    """The truth about some reads, and the taxa that each classifier gave them."""

    index: TaxonIndex
    truth: Truth
    observed: dict[str, np.ndarray]

    @classmethod
    def build(
        cls,
        expected: Sequence[str],
        observed: Mapping[str, Sequence[str]],
        reference: Sequence[str] | None = None,
    ) -> Comparison:
        """Compare lineages that are in the same order of reads.

        A read should go unnamed where the reference lacks its taxon or, given no reference, where
        its expected lineage has ended.
        """
        index = TaxonIndex([expected, reference or ()], chain(*observed.values()))
        taxa = index.paths(expected)
        named = taxa != UNNAMED
        if not named.any():
            raise InputError("The expected lineages name no taxon, so there is nothing to score.")
        if reference is None:
            ended = ~np.logical_or.accumulate(named[:, ::-1], axis=1)[:, ::-1]
            truth = Truth(taxa, named, ended)
        else:
            known = named & np.isin(taxa, index.paths(reference))
            truth = Truth(taxa, known, named & ~known)
        return cls(index, truth, {name: index.paths(given) for name, given in observed.items()})

    @property
    def ranks(self) -> dict[str, int]:
        """The column of each rank at which some read has an expected name."""
        scored = np.flatnonzero((self.truth.taxa != UNNAMED).any(axis=0)).tolist()
        return {self.index.rank_names[rank]: rank for rank in scored}
