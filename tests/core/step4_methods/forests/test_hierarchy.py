import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step4_methods.forests import published
from q2_its2vec.core.step4_methods.forests.forest import Forest
from q2_its2vec.core.step4_methods.forests.hierarchy import Ballots, Hierarchy, View
from q2_its2vec.core.step4_methods.forests.plan import describe
from q2_its2vec.core.step4_methods.forests.votes import Stretches, Votes, last_taxa
from q2_its2vec.core.storage import Stored
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.hierarchy import Growth, fit_hierarchy
from q2_its2vec.core.training.plan import hierarchical_plan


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
NODES.sort()
REFERENCE = Reference(Sequences.from_strings([""] * len(NODES)), NODES, TAXONOMY)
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


def row_of(name):
    return next(row for row, node in enumerate(NODES) if TAXONOMY.name(node) == name)


def voting(*names):
    """A forest whose trees each always end at one of these classes' references."""
    return [Forest.of([np.array([[0, ~row, ~row]], np.int32) for row in map(row_of, names)])]


def hierarchy_with(top_votes):
    top, phylum, family, rest, other = PLAN.steps()
    forests = {
        top: voting(*top_votes),
        phylum: voting(*["Ga_0"] * 9, "Gc_0"),
        family: voting(*["Ga_0", "Ga_1", "Ga_2"] * 2, *["Gb_0"] * 4),
        rest: voting(*["Gc_0"] * 10),
        other: voting(*["Gf_0"] * 10),
    }
    return Hierarchy(REFERENCE, PLAN, forests)


ONE_READ = view_of(np.zeros((1, 1), np.uint8))


@pytest.mark.parametrize(("for_other", "followed"), [(4, True), (1, False)])
def test_a_strong_runner_up_is_followed_and_ballots_count_by_their_route(for_other, followed):
    hierarchy = hierarchy_with(["Ga_0"] * (10 - for_other) + ["Gf_0"] * for_other)
    ballots = hierarchy.send_down([ONE_READ], np.arange(1), PLAN, None)
    expected = {row_of("Ga_0"): 0.9 * (1 - for_other / 10)}
    expected |= {row_of("Gf_0"): for_other / 10} if followed else {}
    assert dict(zip(ballots.rows[:, 0], ballots.weights, strict=True)) == pytest.approx(expected)


def test_priors_decide_between_branches_with_equal_votes():
    hierarchy, priors = hierarchy_with(["Ga_0", "Gf_0"] * 5), np.ones(len(TAXONOMY))
    priors[PLAN.branches[1].classes] = 9
    assert hierarchy.tally(PLAN, [ONE_READ], np.arange(1), priors)[0] == pytest.approx([0.1, 0.9])


def test_as_published_small_taxa_are_pooled_after_the_vote_and_the_top_class_wins():
    # Other has six votes and genus Ga has six, but phylum A and species Gb_0 each lead with four.
    hierarchy = hierarchy_with(["Ga_0"] * 4 + ["Ge_0", "Gf_0"] * 3)
    nodes, shares = published.vote(hierarchy, ONE_READ, None)
    assert TAXONOMY.name(nodes[0]) == "Gb_0"
    assert shares[0] == pytest.approx([1, 0.4, 0.36, 0.36, 0.36, 0.144, 0.144])


def test_upper_forests_tell_apart_the_taxa_that_other_pools():
    levels = np.arange(len(NODES), dtype=np.uint8)[:, None]
    regions = [[lambda: view_of(levels)]]
    hierarchy = fit_hierarchy(REFERENCE, PLAN, regions, Growth(5, 1, 0, False))
    voted = NODES[hierarchy.forests[PLAN][0].votes(levels[1:])]
    assert np.all(TAXONOMY.ancestors[voted, 1] == TAXONOMY.ancestors[NODES[1:], 1, None])


def test_a_stored_leaf_outside_its_forests_taxon_is_refused():
    hierarchy = hierarchy_with(["Ga_0"] * 10)
    Hierarchy.from_stored(Stored(hierarchy.parts()), REFERENCE, 1, (1, 1), 10)
    hierarchy.forests[PLAN.branches[0]] = voting(*["Gf_0"] * 10)
    with pytest.raises(InputError, match="damaged"):
        Hierarchy.from_stored(Stored(hierarchy.parts()), REFERENCE, 1, (1, 1), 10)


def stretches(strings):
    sequences = Sequences.from_strings(strings)
    windows = np.column_stack([sequences.offsets[:-1], sequences.offsets[1:]])
    return Stretches(sequences.codes, windows[:, None].copy())


def kmers(string):
    words = (string[start : start + 8] for start in range(len(string) - 7))
    return {word for word in words if "N" not in word}


def plain_descent(shares):
    def within(node):
        taxon = f"{TAXONOMY.lineage(node)};"
        return [s for voted, s in shares.items() if f"{TAXONOMY.lineage(voted)};".startswith(taxon)]

    node = 1
    while children := [c for c in np.flatnonzero(TAXONOMY.parents == node) if within(c)]:
        node = max(children, key=lambda child: sum(within(child)))
    return node


@given(st.integers(0, 10_000), st.integers(1, 12))
def test_weighted_votes_and_their_descent_match_plain_python(seed, trees):
    random = np.random.default_rng(seed)
    ancestor = np.tile(random.choice(list("ACGT"), 150), 2)[:200]
    edits = random.choice(list("ACGTN"), (len(NODES) + 3, 200))
    changed = np.arange(200) == random.integers(200, size=(len(edits), 1))
    strings = list(map("".join, np.where(changed, edits, ancestor)))
    reads, references = strings[:3], strings[3:]
    leaves = random.integers(1, len(NODES), (4, trees), np.int32)
    ballots = Ballots(np.array([0, 0, 2, 2]), leaves, random.uniform(1, 2, 4))
    priors = random.uniform(0.5, 2, len(TAXONOMY))
    votes = Votes.of(ballots, stretches(reads), stretches(references), NODES, priors)
    nodes = last_taxa(votes.descend(TAXONOMY, 3))
    assert nodes[1] == 0
    for read in (0, 2):
        own, weights = kmers(reads[read]), {}
        for line in (read, read + 1):
            for row in leaves[line]:
                share = (len(own & kmers(references[row])) + 1) / (len(own) + 1)
                weight = ballots.weights[line] * share**12 * priors[NODES[row]]
                weights[NODES[row]] = weights.get(NODES[row], 0) + weight
        ours = votes.reads == read
        expected = {node: weight / sum(weights.values()) for node, weight in weights.items()}
        assert dict(zip(votes.nodes[ours], votes.shares[ours], strict=True)) == pytest.approx(
            expected
        )
        assert nodes[read] == plain_descent(expected)
