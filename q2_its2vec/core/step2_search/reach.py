"""How near a read must be before a reference says anything about it.

Most references count at any distance. Two kinds count only nearby, because farther off they draw in
other organisms: those of a kingdom with too few members to calibrate on, and those so long that
they must hold undetected rRNA.
"""

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step2_search.hits import FAR

# About the width of a genus.
_SHORT_REACH = 0.12
# A kingdom below both gets next to no simulated queries.
_STRAY_REFERENCES, _STRAY_SHARE = 30, 0.01
# Times the median spacer, which about one fungus in a thousand exceeds.
_OVERLONG = 4


def reach_of(reference: Reference) -> np.ndarray:
    """For each reference, the distance below which it counts."""
    kingdoms = reference.taxonomy.ancestors[reference.nodes, 0]
    in_kingdom = np.bincount(kingdoms + 1)[kingdoms + 1]
    lengths = np.diff(reference.spacers.spans).max(axis=(1, 2))
    doubtful = in_kingdom < min(_STRAY_REFERENCES, _STRAY_SHARE * len(kingdoms))
    doubtful |= lengths > _OVERLONG * np.median(lengths)
    return np.where(doubtful, _SHORT_REACH, FAR)
