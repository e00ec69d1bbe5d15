"""What limits a read's name, whichever method chooses it."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.chimeras import Chimeras, find_chimeras
from q2_its2vec.core.step3_screen.gate import RELATED, Gate


class Screening(NamedTuple):
    """Each read's probability of being related, whether that is enough, and the chimeras."""

    related: np.ndarray
    passed: np.ndarray
    chimeras: Chimeras


def screen(gate: Gate, searcher: Searcher, hits: Hits) -> Screening:
    """Screen reads by their hits."""
    related = gate.probabilities(searcher, hits)
    chimeras = find_chimeras(searcher, hits)
    related[chimeras.reads] = 1
    return Screening(related, related >= RELATED, chimeras)


def unscreened(hits: Hits) -> Screening:
    """Pass every read, as the papers do."""
    passed, none = np.ones(len(hits.rows), np.bool_), np.zeros(0, np.int32)
    return Screening(
        passed.astype(np.float32), passed, Chimeras(none, none, none, hits.take(~passed))
    )
