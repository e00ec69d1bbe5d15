"""Which species a sample holds: those with a sound consensus that commoner ones do not explain.

They explain a mix of two of them, and a fragment of one. A species hypothesis needs a consensus of
its own too.
"""

from collections import defaultdict
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import edlib

from q2_its2vec.core.samples.haplotypes import FEWEST_READS

# A chimera forms late in PCR, so each of its parents is at least this much commoner.
_PARENT_RATIO = 2
# Parents are looked up by so many bases of an end.
_KEY = 12
# Errors in a homopolymer lose up to so many bases. A longer deletion is the organism's own.
_SLIP = 3
# A broken end may run on into an adapter and a barcode, and a lone read may have an error or two.
_ADAPTER, _FRAGMENT_EDITS = 80, 2
# If a parent has so many of the last bases too, within so many edits, they are no adapter.
_TAIL, _TAIL_EDITS = 20, 3
# Molecules break anywhere, so each fragment is far rarer than the whole.
_FRAGMENT_RATIO = 10


class _Consensus(NamedTuple):
    size: int
    its: bytes
    bounded_ends: int


class Witnesses:
    """Keeps each species' commonest sound consensus of each extent, and every possible parent."""

    def __init__(self) -> None:
        self._commonest: dict[tuple[int, int], _Consensus] = {}
        self._parents: dict[tuple[int, bytes], list[_Consensus]] = defaultdict(list)

    def add(self, species: int | None, size: int, its: bytes, bounded_ends: int = 0) -> None:
        """Note a sound consensus, cut to its spacers, and at how many of their ends it goes on."""
        found = _Consensus(size, its, bounded_ends)
        if species is not None:
            key = species, bounded_ends
            self._commonest[key] = max(self._commonest.get(key, found), found)
        if size >= FEWEST_READS:
            for step in (1, -1):
                self._parents[step, its[::step][:_KEY]].append(found)

    def species(self) -> set[int]:
        """The species that have a witness."""
        return {
            species
            for (species, _), own in self._commonest.items()
            if not (self._is_mix(own) or self._is_fragment(own, 1) or self._is_fragment(own, -1))
        }

    def _is_mix(self, own: _Consensus) -> bool:
        (left, first), (right, second) = (self._inherited(own, step) for step in (1, -1))
        is_deletion = first == second and len(first) - len(own.its) > _SLIP
        return (max(left, right) if is_deletion else left + right) >= len(own.its)

    def _is_fragment(self, own: _Consensus, step: int) -> bool:
        """Whether it has one end of a commoner consensus that is more complete."""
        return any(
            _is_broken_from(own.its[::step], parent.its[::step])
            for parent in self._commoner(own, step)
            if parent.bounded_ends > own.bounded_ends and parent.size >= _FRAGMENT_RATIO * own.size
        )

    def _inherited(self, own: _Consensus, step: int) -> tuple[int, bytes]:
        """The most bases of one end that a commoner consensus has too, and that consensus."""
        end = own.its[::step]
        shared = (
            (sum(takewhile(bool, map(eq, end, parent.its[::step]))), parent.its)
            for parent in self._commoner(own, step)
        )
        return max(shared, default=(0, b""))

    def _commoner(self, own: _Consensus, step: int) -> list[_Consensus]:
        parents = self._parents.get((step, own.its[::step][:_KEY]), [])
        return [parent for parent in parents if parent.size >= _PARENT_RATIO * own.size]


def _is_broken_from(its: bytes, parent: bytes) -> bool:
    """Whether it is the parent's start, followed by nothing or by an adapter."""

    def occurs(part: bytes, mode: str, edits: int) -> bool:
        return bool(edlib.align(part, parent, mode, k=edits)["editDistance"] >= 0)

    has_adapter = not occurs(its[-_TAIL:], "HW", _TAIL_EDITS)
    return occurs(its[: max(len(its) - _ADAPTER * has_adapter, _KEY)], "SHW", _FRAGMENT_EDITS)
