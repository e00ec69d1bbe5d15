"""One taxon under two higher classifications, as when an old and a new release are joined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from q2_its2vec.core.storage import require
from q2_its2vec.core.taxonomy.lineages import split_lineage, tidy_lineage


class Move(NamedTuple):
    """A taxon that was moved, with all below it, to its namesake's lineage."""

    rank: str
    name: str
    references: int
    old: str
    new: str


@dataclass(frozen=True)
class Reconciliation:
    """The moves that made each taxon of a reference one, from the highest rank down."""

    moves: tuple[Move, ...] = ()

    def apply(self, lineages: Iterable[str]) -> list[str]:
        """The lineages as the classifier knows them. Those that no move touches are unchanged."""
        texts = list(lineages)
        if not self.moves:
            return texts
        targets = {move.old: move.new for move in self.moves}
        moved = {}
        for text in set(texts):
            names = split_lineage(text)
            path = targets.get(names[0], names[0])
            for name in names[1:]:
                path = targets.get(f"{path};{name}", f"{path};{name}")
            moved[text] = text if path == ";".join(names) else path
        return [moved[text] for text in texts]

    def apply_to_weights(self, class_weight: Mapping[str, float]) -> Mapping[str, float]:
        """Weights by reconciled lineage. Joined classes get their mean, so equal stays equal."""
        if not self.moves:
            return class_weight
        joined = defaultdict(list)
        for lineage, weight in zip(self.apply(class_weight), class_weight.values(), strict=True):
            joined[tidy_lineage(lineage)].append(weight)
        # A negative weight must not hide in a mean.
        return {key: fmean(each) if min(each) >= 0 else min(each) for key, each in joined.items()}

    def to_json(self) -> list[list[Any]]:
        """The moves as plain lists."""
        return list(map(list, self.moves))

    @classmethod
    def from_json(cls, data: Any) -> Reconciliation:
        """Rebuild the moves, checking their form."""
        kinds = [str, str, int, str, str]
        sound = isinstance(data, list) and all(
            isinstance(row, list) and list(map(type, row)) == kinds for row in data
        )
        require(sound, "the reconciled taxa")
        return cls(tuple(Move(*row) for row in data))
