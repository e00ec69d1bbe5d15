"""Which rank each name of a lineage stands at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_RANKS
from q2_its2vec.core.taxonomy.lineages import (
    find_hypothesis,
    is_placeholder,
    plain_name,
    rank_prefix,
)

_RANK_OF_PREFIX = {
    "d": "domain",
    "k": "kingdom",
    "p": "phylum",
    "subphylum": "subphylum",
    "c": "class",
    "subclass": "subclass",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
    "sh": "species hypothesis",
}
# The ranks that a lineage is written with, from the top down.
PREFIX_OF_RANK = {rank: prefix for prefix, rank in _RANK_OF_PREFIX.items() if prefix != rank}
USUAL_PREFIXES = ("k", "p", "c", "o", "f", "g", "s", "sh")
# The endings that the code of nomenclature prescribes, and the usual names of the top ranks.
_ENDINGS = {
    "d": ("Eukaryota", "Eukarya"),
    "k": ("Fungi",),
    "p": ("mycota", "phyta"),
    "subphylum": ("mycotina",),
    "c": ("mycetes", "opsida", "phyceae"),
    "subclass": ("mycetidae",),
    "o": ("ales",),
    "f": ("aceae",),
}


@dataclass(frozen=True)
class RankOrder:
    """The ranks of a reference, as its longest lineages have them."""

    prefixes: tuple[str, ...]

    @classmethod
    def of(cls, lineages: Collection[list[str]]) -> RankOrder:
        """Learn the ranks from split lineages."""
        depth = max(map(len, lineages), default=1)
        longest = [names for names in lineages if len(names) == depth]
        if depth > MAX_RANKS:
            raise InputError(
                f"Some lineages have more than the limit of {MAX_RANKS} ranks: "
                f"{listed(';'.join(names) for names in longest)}."
            )
        prefix_of = cache(rank_prefix)
        counts = Counter(tuple(map(prefix_of, names)) for names in longest)
        prefixes = max(sorted(counts), key=counts.__getitem__, default=("",))
        return cls(prefixes if any(prefixes) else _inferred_prefixes(lineages, depth))

    @property
    def names(self) -> tuple[str, ...]:
        """A distinct name for each rank."""
        prefixes = self.prefixes
        return tuple(
            _RANK_OF_PREFIX[prefix]
            if prefix in _RANK_OF_PREFIX and prefixes.count(prefix) == 1
            else f"level {level}"
            for level, prefix in enumerate(prefixes, 1)
        )

    def ranks(self, names: Sequence[str]) -> list[int]:
        """Each name's rank: the next one, unless its prefix shows that some were left out."""
        if len(names) == len(self.prefixes):
            return list(range(len(names)))
        ranks = [-1]
        for name in names:
            later = self.prefixes[ranks[-1] + 1 :]
            prefix = rank_prefix(name)
            skipped = later.index(prefix) if prefix and prefix in later else 0
            ranks.append(min(ranks[-1] + 1 + skipped, len(self.prefixes) - 1))
        ranks = ranks[1:]
        return ranks if len(set(ranks)) == len(ranks) else list(range(len(names)))


def _inferred_prefixes(lineages: Collection[list[str]], depth: int) -> tuple[str, ...]:
    """The prefix that each level of bare names would have; empty where that is not known."""
    shown = {level: _shown_prefix(lineages, level) for level in range(depth)}
    shown |= {level - 1: "g" for level in range(1, depth) if shown[level] == "s"}
    known = [(level, prefix) for level, prefix in shown.items() if prefix]
    order = [list(_RANK_OF_PREFIX).index(prefix) for _, prefix in known]
    # Eight bare names are the usual ranks in UNITE, but not in PR2 or SILVA.
    usual = USUAL_PREFIXES if shown[depth - 1] == "sh" else USUAL_PREFIXES[:-1]
    if not set(shown.values()) - {"", "sh"} or order != sorted(set(order)):
        return usual[:depth] if depth <= len(usual) else ("",) * depth
    prefixes = list(shown.values())
    # The levels between two known ones are the usual ranks between them, if just as many.
    for (upper, above), (lower, below) in pairwise([(-1, "d"), *known, (depth, "")]):
        between, room = [p for p in usual if _lies_between(above, p, below)], lower - upper - 1
        if upper < 0:
            between = between[max(len(between) - room, 0) :]
            prefixes[lower - len(between) : lower] = between
        elif len(between) == room or (not below and len(between) > room):
            prefixes[upper + 1 : lower] = between[:room]
    return tuple(prefixes)


def _lies_between(above: str, prefix: str, below: str) -> bool:
    place = [*_RANK_OF_PREFIX, ""].index
    return place(above) < place(prefix) < place(below)


def _shown_prefix(lineages: Collection[list[str]], level: int) -> str:
    """The rank that most names of a level show by their form."""
    pairs = {(names[level - 1], names[level]) for names in lineages if len(names) > level}
    forms = {name: _form(name, above) for above, name in sorted(pairs)}
    votes = Counter(form for name, form in forms.items() if not is_placeholder(name))
    return next((form for form, count in votes.items() if 2 * count > votes.total()), "")


def _form(name: str, above: str) -> str:
    if plain_name(name).startswith(f"{above} ") and name[len(above) + 1 :][:1].islower():
        return "s"
    if find_hypothesis(name):
        return "sh"
    return prefix_by_ending(name)


def prefix_by_ending(name: str) -> str:
    """The rank above genus that a bare name shows by its ending; empty if it shows none."""
    return next((prefix for prefix, endings in _ENDINGS.items() if name.endswith(endings)), "")
