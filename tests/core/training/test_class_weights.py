import numpy as np
import pytest
from sklearn.utils.class_weight import compute_class_weight

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.class_weights import completed_weights, taxon_weights

LINEAGES = ["A;B;C", "A;B;C", "A;B;D", "A;E;F", "A;E;unidentified", "A;E;E_sp"]
UNIFORM = dict.fromkeys(LINEAGES, 0.2)


def by_lineage(class_weight):
    taxonomy, _ = Taxonomy.build(LINEAGES)
    weights = taxon_weights(LINEAGES, class_weight)
    return {taxonomy.lineage(node): weight for node, weight in enumerate(weights)}


def test_equal_weights_are_neutral():
    assert list(by_lineage(UNIFORM).values()) == pytest.approx([1] * 7)


def test_a_taxon_has_the_mean_weight_of_its_classes():
    given = {"A; B; C": 5, "A;B;D;": 1, "A;E;F": 0, "A;E;unidentified": 1, "A;E;E_sp": 3}
    expected = {"A;B;C": 2.5, "A;B;D": 0.5, "A;B": 1.5, "A;E;F": 0, "A;E": 0.5, "A": 1}
    assert by_lineage(given) == pytest.approx(expected | {"Unassigned": 1}, abs=1e-9)


@pytest.mark.parametrize(
    "class_weight, message",
    [
        (UNIFORM | {"A;X": 1}, "not in the reference: 'A;X'"),
        ({"A;B;C": 1}, "no class weight: 'A;B;D'"),
        (UNIFORM | {"A;B;D": -1}, "not negative: 'A;B;D'"),
        (UNIFORM | {"A;B;D": float("nan")}, "finite"),
        (dict.fromkeys(LINEAGES, 0), "all zero"),
    ],
)
def test_weights_that_do_not_fit_the_reference_are_named(class_weight, message):
    with pytest.raises(InputError, match=message):
        taxon_weights(LINEAGES, class_weight)


def test_balanced_weights_are_those_of_scikit_learn():
    classes = np.unique(LINEAGES)
    expected = compute_class_weight("balanced", classes=classes, y=LINEAGES)
    weights = completed_weights(LINEAGES, "balanced")
    assert by_lineage(weights) == pytest.approx(
        by_lineage(dict(zip(classes, expected, strict=True)))
    )


def test_a_lineage_that_is_left_out_weighs_one_and_a_possible_typo_is_named():
    with pytest.warns(UserWarning, match="not in y: 'A;X'"):
        weights = completed_weights(LINEAGES, {"A; B; C": 5, "A;X": 2})
    assert weights == dict.fromkeys(LINEAGES, 1) | {"A;B;C": 5}


@pytest.mark.parametrize("class_weight", ["uniform", [1, 2], {"A;B;C": "high"}])
def test_class_weights_of_another_form_are_refused(class_weight):
    with pytest.raises(InputError, match="must be"):
        completed_weights(LINEAGES, class_weight)
