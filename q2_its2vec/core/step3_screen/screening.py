"""What limits a read's name, whichever method chooses it."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step3_screen.gate import RELATED, Gate


class Screening(NamedTuple):
    """For each read, the probability that it is related to the reference, and if that is enough."""

    related: np.ndarray
    passed: np.ndarray


def screen(gate: Gate, hits: Hits) -> Screening:
    """Screen reads by their hits."""
    related = gate.probabilities(hits)
    return Screening(related, related >= RELATED)


def unscreened(hits: Hits) -> Screening:
    """Pass every read, as the papers do."""
    return Screening(np.ones(len(hits.rows), np.float32), np.ones(len(hits.rows), np.bool_))
