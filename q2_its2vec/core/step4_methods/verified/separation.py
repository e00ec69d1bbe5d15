"""How well each spacer separates species around each reference.

Where neighbouring species share an ITS2, a match to it proves little; elsewhere it proves much.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import inlined
from q2_its2vec.core.storage import Parts, Stored

# Distances are kept in bytes, in steps of this size. The last stands for none so near.
STEP, NONE = 0.001, 255
OTHER_SPECIES, SAME_SPECIES = 0, 1


class Separation(NamedTuple):
    """By reference, region and relation, the distances of its nearest relatives in rising order.

    The regions are ITS1, ITS2 and both. A simulated query must not learn of the references that it
    hides, so a fit keeps several relatives and, of all but the last, the (start, end) of the `rows`
    that must be hidden for it to be gone. Only the nearest is stored.
    """

    steps: np.ndarray
    rows: np.ndarray

    def parts(self) -> Parts:
        """What is stored."""
        return {"steps": np.ascontiguousarray(self.steps[..., :1])}

    @classmethod
    def from_stored(cls, stored: Stored, references: int) -> Separation:
        """Open stored distances."""
        steps = stored.array("steps", np.uint8, (references, 3, 2, 1))
        return cls(steps, np.zeros((references, 3, 2, 0, 2), np.int32))


@inlined
def nearest_relative(
    separation: Separation, row: int, spacers: int, relation: int, left_out: tuple[int, int]
) -> int:
    """In steps, over the spacers that these bits mark."""
    region, place = max(spacers, 1) - 1, 0
    while (
        place < separation.rows.shape[3]
        and left_out[0] <= separation.rows[row, region, relation, place, 0]
        and separation.rows[row, region, relation, place, 1] <= left_out[1]
    ):
        place += 1
    return int(separation.steps[row, region, relation, place])
