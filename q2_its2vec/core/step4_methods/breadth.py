"""What a narrow reference cannot know.

Among few genera, a read of a missing one has no rival, and looks like a new species of the nearest.
No simulated query shows that, so distance alone must bound the probability of a name.
"""

import numpy as np

from q2_its2vec.core.reference.membership import Membership

# With so many genera, simulated queries of new ones calibrate the higher ranks.
_BROAD = 100
# The distances at which it is even odds that a read shares a lone relative's genus, family, order,
# class and phylum, and the spread of each on a logistic curve.
_EVEN_ODDS = np.array([0.045, 0.10, 0.15, 0.20, 0.25])
_SPREAD = 0.25


def confidence_ceilings(members: Membership, distances: np.ndarray) -> np.ndarray:
    """For reads at these distances from their nearest hits, the most confidence at each rank."""
    genera = np.count_nonzero(members.ranks == members.genus)
    breadth = min(np.sqrt(max(genera - 1, 0) / _BROAD), 1)
    above_genus = np.maximum(members.genus - np.arange(members.ancestors.shape[1]), 0)
    even = _EVEN_ODDS[np.minimum(above_genus, len(_EVEN_ODDS) - 1)]
    shared = 1 / (1 + np.exp((distances[:, None] / even - 1) / _SPREAD))
    shared[:, above_genus >= len(_EVEN_ODDS)] = 1
    ceilings: np.ndarray = breadth + (1 - breadth) * np.minimum(
        shared * (1 + np.exp(-1 / _SPREAD)), 1
    )
    return ceilings
