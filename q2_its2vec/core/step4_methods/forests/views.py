"""What the forests see of a sequence: each spacer's quantized vector.

A mean vector depends on which part of ITS it covers, so ITS1 and ITS2 are kept apart, and 5.8S and
flanks are left out. As published, the one view is of the whole sequence.
"""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER
from q2_its2vec.core.step4_methods.forests.features import Frequencies, MeanVectors
from q2_its2vec.core.step4_methods.forests.hierarchy import View
from q2_its2vec.core.vectors.kmers import encode_kmers

# A spacer's votes weigh as many as it has unambiguous words of this length.
_WORD = 9
_BATCH = 2_000


class Pieces(NamedTuple):
    """For each region, every sequence's piece and the weight of its votes: 0 if it is too short."""

    sequences: list[Sequences]
    weight: np.ndarray

    @classmethod
    def of(cls, sequences: list[Sequences]) -> "Pieces":
        """Weigh each region's pieces."""
        words = np.array([np.diff(encode_kmers(each, _WORD).offsets) for each in sequences], float)
        return cls(sequences, words * (words > SHORTEST_SPACER - _WORD))


def viewed_windows(windows: np.ndarray, has_one_spacer: bool) -> np.ndarray:
    """Those of ITS1 and ITS2 or, for a reference of one spacer, the one that each sequence has."""
    if not has_one_spacer:
        return windows
    longer: np.ndarray = windows[np.arange(len(windows)), np.diff(windows)[:, :, 0].argmax(axis=1)]
    return longer[:, None].copy()


def cut_pieces(codes: np.ndarray, windows: np.ndarray, has_one_spacer: bool) -> Pieces:
    """Cut out the `viewed_windows`."""
    regions = viewed_windows(windows, has_one_spacer).swapaxes(0, 1)
    return Pieces.of([Sequences.from_spans(codes, *bounds.T) for bounds in regions])


def kmer_lengths(settings: FitSettings) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The k of the forests that choose a branch, and of those that choose a class."""
    return () if settings.method == "its2vec" else settings.k_higher, settings.k


def view_of(
    sequences: Sequences,
    weight: np.ndarray,
    features: MeanVectors | Frequencies,
    settings: FitSettings,
    n_jobs: int = 1,
) -> View:
    """The view of one region's pieces."""
    k_of_column = np.repeat(list(features.widths), list(features.widths.values()))
    columns = [np.isin(k_of_column, lengths) for lengths in kmer_lengths(settings)]
    higher, species = (np.zeros((len(weight), wanted.sum()), np.uint8) for wanted in columns)
    present = np.flatnonzero(weight)
    batches = map_threads(features.levels, sequences.take(present).batches(_BATCH), n_jobs)
    for number, levels in enumerate(batches):
        rows = present[number * _BATCH : (number + 1) * _BATCH]
        higher[rows], species[rows] = (levels.compress(wanted, axis=1) for wanted in columns)
    return View(higher, species, weight)
