"""The settings of a cross-validation and of a search, light enough for the plugin to load."""

from dataclasses import dataclass

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_FOLDS
from q2_its2vec.core.settings import DEFAULT_SEED

LEAVE_OUT = ("sequences", "species", "genera")
SWEEPS = ("k", "mixtures", "window", "forest", "frequency")


@dataclass(frozen=True)
class Design:
    """How a reference is divided into folds, and what part of a test sequence is read."""

    folds: int = 5
    leave_out: str = "sequences"
    forward_primer: str | None = None
    reverse_primer: str | None = None
    mismatches: int = 2
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        if not 2 <= self.folds <= MAX_FOLDS:
            raise InputError(f"folds must be from 2 to {MAX_FOLDS}, not {self.folds}.")
        if self.leave_out not in LEAVE_OUT:
            raise InputError(f"leave_out must be one of {listed(LEAVE_OUT)}.")
        if bool(self.forward_primer) != bool(self.reverse_primer):
            raise InputError("Give both a forward and a reverse primer, or neither.")


@dataclass(frozen=True)
class Grid:
    """The values that a search tries. The forests' defaults are fewer than the papers'."""

    k: tuple[int, ...] = (7, 8, 9, 10, 11)
    window: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7)
    max_features: tuple[int | str, ...] = (2, 5, 10, "log2", "sqrt")
    trees: tuple[int, ...] = (50, 100, 200, 500)
    frequency_k: tuple[int, ...] = (5, 6, 7)


PUBLISHED_GRIDS = {
    "its2vec": Grid(
        k=tuple(range(3, 13)), max_features=tuple(range(2, 11)), trees=tuple(range(50, 501, 50))
    ),
    "hftc": Grid(trees=(50, 100, 200, 500, 800)),
}
