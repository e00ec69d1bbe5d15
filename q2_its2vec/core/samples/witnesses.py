"""Which species a sample holds: those with a sound consensus that is no mix of commoner ones.

A species hypothesis needs one of its own too.
"""

from collections import defaultdict
from itertools import takewhile
from operator import eq

from q2_its2vec.core.samples.haplotypes import FEWEST_READS

# A chimera forms late in PCR, so each of its parents is at least this much commoner.
_PARENT_RATIO = 2
# Parents are looked up by so many bases of an end.
_KEY = 12
# Errors in a homopolymer lose up to so many bases. A longer deletion is the organism's own.
_SLIP = 3


class Witnesses:
    """Keeps each species' commonest sound consensus, and every consensus that could be a parent."""

    def __init__(self) -> None:
        self._commonest: dict[int, tuple[int, bytes]] = {}
        self._parents: dict[tuple[int, bytes], list[tuple[int, bytes]]] = defaultdict(list)

    def add(self, species: int | None, size: int, its: bytes) -> None:
        """Note a sound consensus, cut to begin and end with its spacers."""
        if species is not None:
            self._commonest[species] = max(self._commonest.get(species, (0, b"")), (size, its))
        if size >= FEWEST_READS:
            for step in (1, -1):
                self._parents[step, its[::step][:_KEY]].append((size, its))

    def species(self) -> set[int]:
        """The species that have a witness."""
        return {species for species, found in self._commonest.items() if not self._is_mix(*found)}

    def _is_mix(self, size: int, its: bytes) -> bool:
        (left, first), (right, second) = (self._inherited(size, its, step) for step in (1, -1))
        is_deletion = first == second and len(first) - len(its) > _SLIP
        return (max(left, right) if is_deletion else left + right) >= len(its)

    def _inherited(self, size: int, its: bytes, step: int) -> tuple[int, bytes]:
        """The most bases of one end that a commoner consensus has too, and that consensus."""
        end = its[::step]
        shared = (
            (sum(takewhile(bool, map(eq, end, parent[::step]))), parent)
            for reads, parent in self._parents.get((step, end[:_KEY]), [])
            if reads >= _PARENT_RATIO * size
        )
        return max(shared, default=(0, b""))
