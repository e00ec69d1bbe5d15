"""What the forests see of a sequence: each spacer's quantized vector.

A mean vector depends on which part of ITS it covers, so ITS1 and ITS2 are kept apart, and 5.8S and
flanks are left out.
"""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.motifs import SHORTEST_SPACER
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


def cut_pieces(codes: np.ndarray, windows: np.ndarray, has_one_spacer: bool) -> Pieces:
    """Cut out ITS1 and ITS2 or, for a reference of one spacer, the one that each sequence has."""
    if has_one_spacer:
        windows = windows[np.arange(len(windows)), np.diff(windows)[:, :, 0].argmax(axis=1), None]
    pieces = [Sequences.from_spans(codes, *bounds.T) for bounds in windows.swapaxes(0, 1)]
    words = np.array([np.diff(encode_kmers(piece, _WORD).offsets) for piece in pieces], float)
    return Pieces(pieces, words * (words > SHORTEST_SPACER - _WORD))


def kmer_lengths(settings: FitSettings) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The k of the forests that choose a branch, and of those that choose a class."""
    return () if settings.method == "its2vec" else settings.k_higher, settings.k


def views_of(
    pieces: Pieces, features: MeanVectors | Frequencies, settings: FitSettings, n_jobs: int = 1
) -> list[View]:
    """A view for each region."""
    k_of_column = np.repeat(list(features.widths), list(features.widths.values()))
    columns = [np.isin(k_of_column, lengths) for lengths in kmer_lengths(settings)]
    views = []
    for sequences, weight in zip(pieces.sequences, pieces.weight, strict=True):
        higher, species = (np.empty((len(weight), wanted.sum()), np.uint8) for wanted in columns)
        batches = map_threads(features.levels, sequences.batches(_BATCH), n_jobs)
        for number, levels in enumerate(batches):
            rows = slice(number * _BATCH, (number + 1) * _BATCH)
            higher[rows], species[rows] = (levels.compress(wanted, axis=1) for wanted in columns)
        views.append(View(higher, species, weight))
    return views
