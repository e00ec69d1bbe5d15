"""The tree of named taxa that a reference's lineages form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from q2_its2vec.core.limits import MAX_RANKS
from q2_its2vec.core.storage import require
from q2_its2vec.core.taxonomy.lineages import bare_name, is_placeholder, split_lineage
from q2_its2vec.core.taxonomy.ranks import RankOrder

ROOT = 0
UNASSIGNED = "Unassigned"


def species_rank(rank_names: Sequence[str]) -> int:
    """The rank whose taxa count as species: the last one, unless another has that name."""
    return rank_names.index("species") if "species" in rank_names else len(rank_names) - 1


def genus_rank(rank_names: Sequence[str]) -> int:
    """The rank of that name, or else the one above species, if there is one.

    It equals `species_rank` where lineages end at genus or have a single rank.
    """
    if "genus" in rank_names:
        return rank_names.index("genus")
    return max(species_rank(rank_names) - 1, 0)


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """Named taxa in depth-first order, below a root at node 0.

    A placeholder is no taxon, so a child may lie several ranks below its parent. Its label then
    holds the placeholders between them before its own name. A taxon is known by its whole path,
    which keeps homonyms apart.
    """

    parents: np.ndarray
    ranks: np.ndarray
    labels: list[str]
    rank_names: tuple[str, ...]

    @classmethod
    def build(cls, lineages: Sequence[str]) -> tuple[Taxonomy, np.ndarray]:
        """Make the tree, and give the node of each lineage's deepest named taxon."""
        paths = {text: split_lineage(text) for text in dict.fromkeys(lineages)}
        order = RankOrder.of(paths.values())
        holds_place = cache(is_placeholder)
        parents, ranks, labels = [ROOT], [-1], [UNASSIGNED]
        children: dict[tuple[int, str], int] = {}
        deepest = {}
        for text, names in sorted(paths.items(), key=lambda item: item[1]):
            node = used = 0
            for depth, (name, rank) in enumerate(zip(names, order.ranks(names), strict=True), 1):
                if holds_place(name):
                    continue
                label = ";".join(names[used:depth])
                child = children.setdefault((node, label), len(labels))
                if child == len(labels):
                    parents.append(node)
                    ranks.append(rank)
                    labels.append(label)
                node, used = child, depth
            deepest[text] = node
        taxonomy = cls(np.array(parents, np.int32), np.array(ranks, np.int32), labels, order.names)
        return taxonomy, np.array([deepest[text] for text in lineages], np.int32)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def ancestors(self) -> np.ndarray:
        """For each node, its ancestor or itself at each rank; -1 where there is none."""
        table = np.full((len(self), len(self.rank_names)), -1, np.int32)
        for rank in range(len(self.rank_names)):
            nodes = np.flatnonzero(self.ranks == rank)
            table[nodes] = table[self.parents[nodes]]
            table[nodes, rank] = nodes
        return table

    @cached_property
    def ends(self) -> np.ndarray:
        """For each node, the first node after its descendants."""
        ends = np.arange(1, len(self) + 1, dtype=np.int32)
        for rank in reversed(range(len(self.rank_names))):
            nodes = np.flatnonzero(self.ranks == rank)
            np.maximum.at(ends, self.parents[nodes], ends[nodes])
        return ends

    def lineage(self, node: int) -> str:
        """The node's path, spelled as in the reference."""
        labels = [self.labels[node]]
        while (node := self.parents[node]) != ROOT:
            labels.append(self.labels[node])
        return ";".join(reversed(labels))

    def name(self, node: int) -> str:
        """The node's own name, without a rank prefix."""
        return bare_name(self.labels[node].rpartition(";")[2])

    def common_ancestor(self, first: int, last: int) -> int:
        """The deepest taxon that holds the nodes from `first` to `last`."""
        while self.ends[first] <= last:
            first = int(self.parents[first])
        return first

    def to_json(self) -> dict[str, Any]:
        """The tree as plain lists."""
        return {
            "parents": self.parents.tolist(),
            "ranks": self.ranks.tolist(),
            "labels": self.labels,
            "rank_names": list(self.rank_names),
        }

    @classmethod
    def from_json(cls, data: Any) -> Taxonomy:
        """Rebuild a tree, checking that it is one."""
        kinds = {"parents": int, "ranks": int, "labels": str, "rank_names": str}
        for key, kind in kinds.items():
            values = data.get(key) if isinstance(data, dict) else None
            require(isinstance(values, list) and set(map(type, values)) == {kind}, "the taxonomy")
        size, depth = len(data["labels"]), len(data["rank_names"])
        require(
            len(data["parents"]) == len(data["ranks"]) == size
            and len(set(data["rank_names"])) == depth <= MAX_RANKS
            and 0 <= min(data["parents"]) <= max(data["parents"]) < size
            and -1 <= min(data["ranks"]) <= max(data["ranks"]) < depth,
            "the taxonomy's sizes",
        )
        parents, ranks = np.array(data["parents"], np.int32), np.array(data["ranks"], np.int32)
        require(
            (parents[ROOT], ranks[ROOT]) == (ROOT, -1)
            and bool(np.all(parents[1:] < np.arange(1, size)))
            and bool(np.all(ranks[parents[1:]] < ranks[1:])),
            "the taxonomy's order",
        )
        taxonomy = cls(parents, ranks, data["labels"], tuple(data["rank_names"]))
        descendants = np.bincount(taxonomy.ancestors.ravel() + 1, minlength=size + 1)[2:]
        contiguous = np.array_equal(taxonomy.ends[1:] - np.arange(1, size), descendants)
        require(contiguous, "the taxonomy's order")
        return taxonomy
