"""The lineage that a reference has for a new sequence: by its name, or else by its bases."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.downloads import Labelled
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.core.taxonomy.lineages import (
    bare_name,
    full_name,
    is_placeholder,
    plain_name,
    split_lineage,
    unaccented,
)
from q2_its2vec.core.taxonomy.ranks import RankOrder
from q2_its2vec.core.taxonomy.tree import UNASSIGNED, genus_rank

# Stricter than for a read, since a wrong place would mislead every later classification.
SURE = 0.95
_UNKNOWN = "unidentified"
_WITHOUT_VARIETY = re.compile(r"(.+) (?:var|subsp)\. ")

Path = tuple[str, ...]


class Placement(NamedTuple):
    """A lineage, and how it was found."""

    lineage: str
    placed_by: str


def place(reference: Labelled, additions: Labelled, n_jobs: int = 1) -> list[Placement]:
    """Put each addition below the lowest of its names that the reference has."""
    taxa = _Taxa(reference.lineages)
    given = named_ranks(additions.lineages)
    found = [taxa.look_up(names) for names in given]
    unsure = [row for row, homes in enumerate(found) if len(homes) != 1]
    answers: dict[int, Path] = dict.fromkeys(unsure, ())
    if unsure and taxa.genus:
        classifier = Classifier.fit(*reference, FitSettings.resolve(), n_jobs=n_jobs)
        table = classifier.classify(additions.sequences.take(unsure), SURE, n_jobs=n_jobs)
        answers = dict(zip(unsure, map(taxa.above_genus, table[TAXON]), strict=True))
    # The members of a new genus must share one lineage, or it would be several genera.
    of_genus = defaultdict(set)
    for row in unsure:
        of_genus[_genus(given[row]) or row].add(answers[row])
    agreed = {genus: _agreed(paths) for genus, paths in of_genus.items()}
    placements = []
    for row, (names, homes) in enumerate(zip(given, found, strict=True)):
        if homes:
            # Between homonyms the sequence decides, and then the number of references.
            near = set(answers.get(row, ()))
            home = max(sorted(homes), key=lambda path: (len(near & set(path)), homes[path]))
            placed_by = f"name of {taxa.rank_name(home)}"
        else:
            home = agreed[_genus(names) or row]
            placed_by = f"sequence, to {taxa.rank_name(home)}" if home else "nothing"
        placements.append(Placement(taxa.extend(home, names), placed_by))
    return placements


def named_ranks(lineages: Sequence[str]) -> list[dict[str, str]]:
    """For each lineage, its plain names by the names of their ranks, from the top down."""
    paths = {text: split_lineage(text) for text in set(lineages)}
    order = RankOrder.of(paths.values())
    rank_names, ranked = order.names, {}
    for text, names in paths.items():
        ranks = [rank_names[rank] for rank in order.ranks(names)]
        ranked[text] = dict(zip(ranks, map(plain_name, names), strict=True))
        if "species" in ranks:
            ranked[text]["species"] = full_name(names[: ranks.index("species") + 1])
    return [ranked[text] for text in lineages]


def _genus(names: dict[str, str]) -> str:
    return "" if is_placeholder(genus := names.get("genus", "")) else genus


def _agreed(paths: set[Path]) -> Path:
    """The deepest path that none of these contradicts."""
    levels = ({path[n] for path in paths if len(path) > n} for n in range(max(map(len, paths))))
    agreed = [names.pop() for names in takewhile(lambda names: len(names) == 1, levels)]
    while agreed and is_placeholder(agreed[-1]):
        agreed.pop()
    return tuple(agreed)


class _Taxa:
    """A reference's taxa by name, and its way of spelling them."""

    def __init__(self, lineages: Sequence[str]) -> None:
        counts = Counter(tuple(split_lineage(text)) for text in lineages)
        self._order = RankOrder.of(list(map(list, counts)))
        self._ranks = list(self._order.names)
        if "genus" not in self._ranks:
            raise InputError(f"The reference has no genera: its ranks are {listed(self._ranks)}.")
        self.genus = genus_rank(self._ranks)
        longest = max(counts, key=lambda path: (len(path), counts[path], path))
        self._prefixes = [name.removesuffix(bare_name(name)) for name in longest]
        if "species" not in self._ranks:
            self._ranks[self.genus + 1 :] = ["species"]
            self._prefixes[self.genus + 1 :] = ["s__" if self._prefixes[self.genus] else ""]
        self._homes: dict[str, Counter[Path]] = defaultdict(Counter)
        species, holds_place = set(), cache(is_placeholder)
        for path, count in counts.items():
            for depth, rank in enumerate(self._order.ranks(path), 1):
                if not holds_place(path[depth - 1]):
                    self._homes[unaccented(full_name(path[:depth]))][path[:depth]] += count
                    if self._ranks[rank : rank + 1] == ["species"]:
                        species.add(bare_name(path[depth - 1]))
        self._epithets = 2 * sum(name[0].islower() for name in species) > len(species)
        blanks = 2 * sum(" " in name for name in species) > len(species)
        self._blank = " " if blanks else "_"

    def look_up(self, names: dict[str, str]) -> Counter[Path]:
        """The paths that end in the lowest of the names that is known, with their references."""
        for name in reversed(names.values()):
            first, _, epithet = name.partition(" ")
            # A species may be there as its typical variety, and a variety as its species.
            spellings = [name, f"{name} var. {epithet}", *_WITHOUT_VARIETY.findall(name)]
            # "Helotiales sp." names an order.
            spellings = [first] if is_placeholder(name) else spellings
            for spelling in map(unaccented, spellings):
                homes = self._homes.get(spelling, Counter()).items()
                if found := {path: count for path, count in homes if self._agrees(path, names)}:
                    return Counter(found)
        return Counter()

    def _agrees(self, path: Path, names: dict[str, str]) -> bool:
        """Plants and animals share names with fungi. Other kingdoms go by several names."""
        given = names.get("kingdom", "")
        own = dict(zip(self._ranks, map(plain_name, path), strict=False)).get("kingdom", "")
        return (
            is_placeholder(given) or is_placeholder(own) or (given == "Fungi") == (own == "Fungi")
        )

    def rank_name(self, path: Path) -> str:
        """The rank at which a path ends."""
        return self._order.names[self._order.ranks(path)[-1]]

    def above_genus(self, lineage: str) -> Path:
        """The part of a classification that can hold for a genus that the reference lacks."""
        names = [] if lineage == UNASSIGNED else split_lineage(lineage)
        return tuple(names[: sum(rank < self.genus for rank in self._order.ranks(names))])

    def extend(self, home: Path, names: dict[str, str]) -> str:
        """The path, then the names below it as the reference would spell them."""
        first = self._order.ranks(home)[-1] + 1 if home else 0
        last = max((at for at, rank in enumerate(self._ranks) if names.get(rank)), default=-1)
        lower = []
        for rank, prefix in zip(
            self._ranks[first : last + 1], self._prefixes[first:], strict=False
        ):
            name = names.get(rank) or _UNKNOWN
            if rank == "species" and self._epithets:
                name = name.removeprefix(f"{names.get('genus')} ")
            lower.append(prefix + name.replace(" ", self._blank))
        return ";".join([*home, *lower]) or self._prefixes[0] + _UNKNOWN
