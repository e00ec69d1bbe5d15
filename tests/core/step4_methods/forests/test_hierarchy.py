import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.hierarchy import Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import describe
from q2_its2vec.core.step4_methods.forests.votes import Ballots, descend
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.hierarchy import Growth, fit_hierarchy
from q2_its2vec.core.training.plan import flat_plan, hierarchical_plan


def view_of(levels):
    return View(levels, levels, np.ones(len(levels)))


def species(family, genus, count):
    return [f"k__K;{family};g__{genus};s__{genus}_{number}" for number in range(count)]


LINEAGES = [
    *species("p__A;c__A1;o__A1;f__Big", "Ga", 5),
    *species("p__A;c__A1;o__A1;f__Big", "Gb", 1),
    *species("p__A;c__A2;o__A2;f__Small", "Gc", 2),
    *species("p__A;c__unidentified;o__A3;f__Lone", "Gd", 1),
    *species("p__B;c__B1;o__B1;f__Fb", "Ge", 2),
    *species("p__C;c__C1;o__C1;f__Fc", "Gf", 1),
    "k__K;p__A;c__A1;o__A1;f__Big;g__unidentified;s__unidentified",
    "k__K;p__A;c__unidentified;o__unidentified;f__unidentified;g__unidentified;s__unidentified",
    "k__unidentified",
]
TAXONOMY, NODES = Taxonomy.build(LINEAGES)
PLAN = hierarchical_plan(TAXONOMY, NODES, min_classes=4)


def test_large_taxa_get_forests_small_ones_are_pooled_and_genus_is_bypassed():
    assert [tuple(row.values()) for row in describe(PLAN, TAXONOMY, NODES)] == [
        ("K", "", "phylum", 2, 14),
        ("A", "K", "class", 2, 11),
        ("Big", "A", "species", 7, 7),
        ("Other A", "A", "species", 4, 4),
        ("Other K", "K", "species", 3, 3),
    ]


@pytest.mark.parametrize(("in_family", "steps"), [(39, 1), (40, 3)])
def test_the_default_threshold_is_the_papers_share_of_the_classes(in_family, steps):
    lineages = species("f__Tested", "G", in_family)
    lineages += [f"k__K;f__F{n};g__G{n};s__S{n}" for n in range(1000 - in_family)]
    assert len(hierarchical_plan(*Taxonomy.build(lineages), None).steps()) == steps


def test_sub_classifiers_of_homonyms_have_different_names():
    taxonomy, nodes = Taxonomy.build(
        [
            name
            for phylum in "AB"
            for genus in "XY"
            for name in species(f"p__{phylum};f__F", genus, 1)
        ]
    )
    rows = describe(hierarchical_plan(taxonomy, nodes, 2), taxonomy, nodes)
    assert [row["name"] for row in rows] == ["K", "k__K;p__A;f__F", "k__K;p__B;f__F"]


def plain_descent(voted, weights):
    """The path by lineages as text, and the share of the votes within each taxon on it."""
    shares = {}
    for node, weight in zip(voted, weights, strict=True):
        shares[TAXONOMY.lineage(node)] = shares.get(TAXONOMY.lineage(node), 0) + weight / sum(
            weights
        )

    def within(node):
        taxon = f"{TAXONOMY.lineage(node)};"
        return [share for lineage, share in shares.items() if f"{lineage};".startswith(taxon)]

    node, path = 1, [1.0]
    while children := [c for c in np.flatnonzero(TAXONOMY.parents == node) if within(c)]:
        node = max(children, key=lambda child: sum(share**3 for share in within(child)))
        path += [sum(within(node))] * (TAXONOMY.ranks[node] + 1 - len(path))
    return node, path + [0] * (7 - len(path))


@given(st.integers(0, 10_000), st.integers(1, 12))
def test_descending_matches_plain_python(seed, trees):
    random, step = np.random.default_rng(seed), flat_plan(TAXONOMY, NODES)
    labels = random.integers(step.choices, size=(3, 2, trees), dtype=np.int32)
    weight, priors = random.uniform(1, 2, (3, 2)), random.uniform(0.5, 2, len(TAXONOMY))
    nodes, shares, _ = descend(Ballots(labels, weight), step, TAXONOMY, priors)
    for row in range(3):
        voted = step.classes[labels[row]]
        node, path = plain_descent(voted.ravel(), (priors[voted] * weight[row, :, None]).ravel())
        assert nodes[row] == node
        assert shares[row, 1:] == pytest.approx(path[1:], abs=1e-6)


@pytest.fixture(scope="module")
def fitted():
    centres = np.random.default_rng(0).integers(256, size=(len(NODES), 8), dtype=np.uint8)
    view = view_of(np.repeat(centres, 2, axis=0))
    hierarchy = fit_hierarchy(TAXONOMY, PLAN, np.repeat(NODES, 2), [view], Growth(50, 3, 0))
    return hierarchy, centres


def test_a_share_is_the_product_of_the_forests_shares_on_the_way(fitted):
    hierarchy, centres = fitted
    nodes, shares = hierarchy.vote([view_of(centres[:12])])
    np.testing.assert_array_equal(nodes, NODES[:12])
    for row, node in enumerate(nodes):
        expected = 1.0
        for step in PLAN.steps():
            if (label := step.labels(node[None])[0]) >= 0:
                expected *= np.mean(hierarchy.forests[step][0].votes(centres[row, None]) == label)
        assert shares[row, -1] == pytest.approx(expected)
    assert np.all(shares[:, 0] == 1)
    assert np.all(np.diff(shares) <= 0)


def test_a_sequence_in_no_view_stays_at_the_root(fitted):
    hierarchy, centres = fitted
    nodes, shares = hierarchy.vote([View(centres[:2], centres[:2], np.array([0.0, 1.0]))])
    assert nodes.tolist() == [0, NODES[1]]
    assert not shares[0].any()


def test_a_step_is_scored_on_its_own_classes_whatever_the_steps_above_say(fitted):
    hierarchy, centres = fitted
    # Seen from above, all four look like phylum C. The third is mislabelled; the last has no class.
    view = View(centres[[11] * 4], centres[:4], np.ones(4))
    scores = hierarchy.score_steps([view], np.array([NODES[0], NODES[1], NODES[4], -1]))
    assert scores[[0, 2, 3, 4]].tolist() == [[3, 0], [3, 2], [0, 0], [0, 0]]


@pytest.mark.parametrize(("for_other", "wins"), [(4, True), (1, False)])
def test_a_runner_up_whose_trees_agree_beats_a_leader_whose_trees_do_not(for_other, wins):
    def voting(labels):
        splits = np.array([[0, ~label, ~label] for label in labels], np.int32)
        return [Forest(splits, np.arange(len(labels) + 1))]

    top, phylum, family, _, other = PLAN.steps()
    forests = {
        top: voting([0] * (10 - for_other) + [1] * for_other),
        phylum: voting([0]),
        family: voting(range(7)),
        other: voting([2]),
    }
    nodes, shares = Hierarchy(TAXONOMY, PLAN, forests).vote([view_of(np.zeros((1, 1), np.uint8))])
    assert (nodes[0] == other.classes[2]) == wins
    assert shares[0, 1] == pytest.approx(0.4 if wins else 0.9)


def test_priors_decide_between_branches_with_equal_votes():
    view = view_of(np.zeros((2, 1), np.uint8))
    hierarchy = fit_hierarchy(TAXONOMY, PLAN, NODES[[0, 11]], [view], Growth(200, 1, 0))
    assert hierarchy.vote([view])[1][0, 1] == pytest.approx(0.5, abs=0.1)
    for favoured in (PLAN.branches[0], PLAN.branches[1]):
        priors = np.ones(len(TAXONOMY))
        priors[favoured.classes] = 9
        nodes, shares = hierarchy.vote([view], priors)
        assert nodes[0] in favoured.classes
        assert shares[0, -1] == pytest.approx(0.9, abs=0.05)
