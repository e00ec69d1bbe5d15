"""How well each spacer separates species around each reference.

Where neighbouring species share an ITS2, a match to it proves little; elsewhere it proves much.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.step2_search.hits import Hits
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

    def nearest_relatives(self, hits: Hits) -> np.ndarray:
        """By read, hit and relation: in steps, over the spacers that were counted."""
        places = 3 * hits.rows + (np.maximum(hits.spacers, 1) - 1)
        steps = self.steps.reshape(-1, *self.steps.shape[2:]).take(places, axis=0)
        nearest: np.ndarray = np.ascontiguousarray(steps[..., 0])
        if self.rows.size:
            rows = self.rows.reshape(-1, *self.rows.shape[2:]).take(places, axis=0)
            (low, high), is_gone = hits.left_out.T[:, :, None, None], np.ones(nearest.shape, bool)
            for place in range(rows.shape[3]):
                is_gone &= (low <= rows[..., place, 0]) & (rows[..., place, 1] <= high)
                np.copyto(nearest, steps[..., place + 1], where=is_gone)
        return nearest

    def parts(self) -> Parts:
        """What is stored."""
        return {"steps": np.ascontiguousarray(self.steps[..., :1])}

    @classmethod
    def from_stored(cls, stored: Stored, references: int) -> Separation:
        """Open stored distances."""
        steps = stored.array("steps", np.uint8, (references, 3, 2, 1))
        return cls(steps, np.zeros((references, 3, 2, 0, 2), np.int32))
