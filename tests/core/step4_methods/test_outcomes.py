import numpy as np
import pytest

from q2_its2vec.core.step4_methods.novelty import QueryKind
from q2_its2vec.core.step4_methods.outcomes import reweigh

GENUS, SPECIES = 0, 1


def lineage(wrong, right, weights=(1, 1, 1, 1)):
    """One read's genus and species, which have the same outcomes."""
    outcomes = np.float32([[wrong, right]] * 2)
    return reweigh(
        np.array([0, 2]), np.array([GENUS, SPECIES]), SPECIES, outcomes, np.array(weights)
    )


def test_another_mix_follows_bayes_rule():
    probabilities, kinds = lineage([0, 0.1, 0.3, 0], [0, 0.6, 0, 0], weights=[1, 1, 3, 1])
    assert probabilities == pytest.approx([0.6 / 1.6] * 2)
    assert kinds[0] == pytest.approx([0, 0.7 / 1.6, 0.9 / 1.6, 0])


def test_only_a_simulated_strain_leaves_a_doubt_and_only_of_its_species():
    certain = np.eye(len(QueryKind))
    probabilities, kinds = lineage([0] * 4, certain[QueryKind.SIMULATED_STRAIN])
    assert probabilities == pytest.approx([1, 0.97])
    assert kinds[0] == pytest.approx(certain[QueryKind.SIMULATED_STRAIN])
    assert lineage([0] * 4, certain[QueryKind.KNOWN_SPECIES])[0] == pytest.approx([1, 1])
