"""Stretches of the references as match masks, the form in which edit distance reads them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, int64
from q2_its2vec.core.sequences.batch import BASE_BITS

WORD = 32


class Patterns(NamedTuple):
    """For each `WORD` bases, a word for each of A, C, G and T that marks where it matches.

    `places` has the (end, length) of each stretch: the end in words, and the length in bases. A
    stretch ends at its last word's top bit. Bits before its start match anything, as does word 0.
    """

    words: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, windows: np.ndarray, backwards: np.ndarray | bool) -> Patterns:
        """Encode the stretches with these (start, end), some of them from their last base on."""
        lengths = np.diff(windows).ravel()
        ends = 1 + np.cumsum(-(-lengths // WORD))
        words = np.full((ends.max(initial=1), 4), -1, np.int32)
        steps = np.broadcast_to(np.where(backwards, -1, 1), windows.shape[:-1]).ravel()
        firsts = np.where(steps < 0, windows[..., 1].ravel() - 1, windows[..., 0].ravel())
        _encode(codes, np.column_stack([firsts, steps, lengths, ends]), words)
        return cls(words, np.column_stack([ends, lengths]).astype(np.int32).reshape(windows.shape))


@in_place
def _encode(codes: np.ndarray, stretches: np.ndarray, words: np.ndarray) -> None:
    for row in range(len(stretches)):
        place, step, length, end = stretches[row]
        bases = (length - 1) % WORD + 1
        for word in range(end - (length + WORD - 1) // WORD, end):
            a = c = g = t = (1 << (WORD - bases)) - 1
            for bit in range(WORD - bases, WORD):
                meaning, place = int64(BASE_BITS[codes[place]]), place + step
                a, c = a | (meaning & 1) << bit, c | (meaning >> 1 & 1) << bit
                g, t = g | (meaning >> 2 & 1) << bit, t | (meaning >> 3) << bit
            words[word, 0], words[word, 1], words[word, 2], words[word, 3] = a, c, g, t
            bases = WORD
