"""Which species a sample holds: those with a sound consensus that is no mix of commoner ones."""

from collections import defaultdict
from itertools import takewhile
from operator import eq

from q2_its2vec.core.samples.haplotypes import FEWEST_READS

# A chimera forms late in PCR, so each of its parents is at least this much commoner.
_PARENT_RATIO = 2
# Parents are looked up by so many bases of an end.
_KEY = 12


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
                self._parents[step, its[::step][:_KEY]].append((size, its[::step]))

    def species(self) -> set[int]:
        """The species that have a witness."""
        return {
            species
            for species, (size, its) in self._commonest.items()
            if self._inherited(size, its, 1) + self._inherited(size, its[::-1], -1) < len(its)
        }

    def _inherited(self, size: int, its: bytes, step: int) -> int:
        """The most bases of one end that a commoner consensus has too."""
        parents = self._parents.get((step, its[:_KEY]), [])
        commoner = (parent for reads, parent in parents if reads >= _PARENT_RATIO * size)
        return max((sum(takewhile(bool, map(eq, its, each))) for each in commoner), default=0)
