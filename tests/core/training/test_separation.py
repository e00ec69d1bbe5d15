import edlib
import numpy as np
import pytest

from q2_its2vec.core.step4_methods.verified.separation import (
    NONE,
    OTHER_SPECIES,
    SAME_SPECIES,
    STEP,
)
from q2_its2vec.core.training.separation import measure_separation


@pytest.mark.parametrize("spacer", [0, 1])
@pytest.mark.parametrize("relation", [OTHER_SPECIES, SAME_SPECIES])
def test_each_reference_s_nearest_relative_is_edlib_s(reference, searcher, spacer, relation):
    steps = measure_separation(searcher, n_jobs=2).steps[:, spacer, relation, 0]
    strings = reference.sequences.cut(*reference.spacers.spans[:, spacer].T).strings()
    compared = 0
    for row in range(0, len(strings), 4):
        related = (reference.nodes == reference.nodes[row]) == (relation == SAME_SPECIES)
        others = [strings[other] for other in np.flatnonzero(related) if other != row]
        distance = min(edlib.align(strings[row], other)["editDistance"] for other in others) / len(
            strings[row]
        )
        if distance < 0.15:
            compared += 1
            assert steps[row] < NONE
            assert steps[row] * STEP == pytest.approx(distance, abs=0.015)
    assert compared > 20
