"""A random forest whose leaves each hold one label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.storage import Parts, Stored, require


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree ``t`` is ``splits[bounds[t]:bounds[t + 1]]``, laid out as `training.trees` describes."""

    splits: np.ndarray
    bounds: np.ndarray

    def __post_init__(self) -> None:
        # numba compiles read-only arrays, which stored ones are, apart from writable ones.
        self.splits.flags.writeable = False
        self.bounds.flags.writeable = False

    @classmethod
    def of(cls, trees: list[np.ndarray]) -> Forest:
        """Join trees, of which there may be none."""
        bounds = np.cumsum([0, *map(len, trees)], dtype=np.int64)
        return cls(np.concatenate([np.empty((0, 3), np.int32), *trees]), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def leaves(self) -> np.ndarray:
        """The label of every leaf."""
        links = self.splits[:, 1:]
        labels: np.ndarray = ~links[links < 0]
        return labels

    def votes(self, levels: np.ndarray) -> np.ndarray:
        """The label that each tree gives each row, as int32[rows, trees]."""
        return _walk(self.splits, self.bounds, np.ascontiguousarray(levels))

    def first_trees(self, trees: int) -> Forest:
        """The forest that fewer trees would have been."""
        bounds = self.bounds[: trees + 1]
        return Forest(self.splits[: bounds[-1]], bounds)

    def parts(self) -> Parts:
        """What is stored."""
        return {"splits": self.splits, "bounds": self.bounds}

    @classmethod
    def from_stored(cls, stored: Stored, width: int, labels: int) -> Forest:
        """Open a stored forest for vectors this wide and this many labels, checking every link."""
        splits = stored.array("splits", np.int32, (None, 3))
        bounds = stored.array("bounds", np.int64, (None,))
        require(
            len(bounds)
            and (bounds[0], bounds[-1]) == (0, len(splits))
            and np.all(bounds[:-1] < bounds[1:])
            and _is_sound(splits, bounds, width, labels),
            "a forest",
        )
        return cls(splits, bounds)


@kernel
def _walk(splits: np.ndarray, bounds: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Move all rows down a tree a step at a time, so that no step waits for the one before."""
    votes = np.empty((len(levels), len(bounds) - 1), np.int32)
    links = np.empty(len(levels), np.int32)
    walking = np.empty(len(levels), np.uint32)
    for number in range(len(bounds) - 1):
        tree = splits[bounds[number] : bounds[number + 1]]
        for row in range(len(levels)):
            links[row], walking[row] = 0, row
        count = len(levels)
        while count:
            remaining = 0
            for place in range(count):
                row = walking[place]
                split = np.uint32(links[row])
                test = tree[split, 0]
                above = levels[row, np.uint32(test >> 8)] > test & 255
                links[row] = tree[split, np.uint32(1 + above)]
                walking[np.uint32(remaining)] = row
                remaining += links[row] >= 0
            count = remaining
        for row in range(len(levels)):
            votes[row, number] = ~links[row]
    return votes


@kernel
def _is_sound(splits: np.ndarray, bounds: np.ndarray, width: int, labels: int) -> bool:
    """Whether every walk stays inside its tree and its vector, and ends at a label."""
    sound = True
    for number in range(len(bounds) - 1):
        tree = splits[bounds[number] : bounds[number + 1]]
        for split in range(len(tree)):
            sound &= (tree[split, 0] >= 0) & (tree[split, 0] >> 8 < width)
            for side in (1, 2):
                link = tree[split, side]
                sound &= (link >= -labels) & (link < len(tree)) & ((link < 0) | (link > split))
    return sound
