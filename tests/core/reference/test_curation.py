from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.curation import CurationSettings, curate
from q2_its2vec.core.sequences.batch import Sequences

ORDER = "k__Fungi;p__Ficta;c__Fictomycetes;o__Fictales"


def lineage(species="albus", hypothesis=None, genus="Fictus", family="Fictaceae"):
    last = "" if hypothesis is None else f";sh__SH{hypothesis:07}.10FU"
    return f"{ORDER};f__{family};g__{genus};s__{species}{last}"


def reference(lineages):
    """Distinct sequences, named r0, r1 and so on."""
    ids = [f"r{row}" for row in range(len(lineages))]
    letters = (f"{row:012b}".translate(str.maketrans("01", "AC")) for row in range(len(ids)))
    return Sequences.from_strings(letters, ids), dict(zip(ids, lineages, strict=True))


def kept(sequences, lineages, exclude=None, **settings):
    return list(curate(sequences.batches(7), lineages, CurationSettings(**settings), exclude)[0])


def sizes(ids, lineages):
    return sorted(Counter(lineages[name] for name in ids).values())


@pytest.fixture
def hypotheses():
    return reference([lineage("albus", n) for n in (1, 2, 3, 10, 12, 25, 45) for _ in range(n)])


def test_each_step_reports_what_it_removed():
    lineages = [lineage()] * 4 + [lineage("Fictus_sp")] * 2 + [lineage("niger")]
    lineages += [lineage("ruber", family="Fictales_fam_Incertae_sedis")] * 3
    ids = list("abcdefghij")
    sequences = Sequences.from_strings(["ACNT"] + ["ACGT"] * 9, ids)
    settings = CurationSettings(True, True, True, min_group_size=2, max_group_size=2)
    left, steps = curate([sequences], dict(zip(ids, lineages, strict=True)), settings)
    assert [(s.step, s.removed, s.remaining, s.named_species) for s in steps] == [
        ("input", 0, 10, 3),
        ("unidentified", 2, 8, 3),
        ("incertae-sedis", 3, 5, 2),
        ("nonstandard-bases", 1, 4, 2),
        ("small-groups", 1, 3, 1),
        ("large-groups", 1, 2, 1),
    ]
    assert steps[1].first_removed == "'e', 'f'"
    assert set(left) < set("bcd")


def test_defaults_lose_no_named_species():
    lineages = [lineage(), lineage("niger", family="incertae sedis"), lineage("sp."), lineage("b")]
    sequences = Sequences.from_strings(["ACGT", "ACGT", "ACGT", "ACNN"], "abcd")
    assert kept(sequences, dict(zip("abcd", lineages, strict=True))) == ["a", "b", "d"]


@pytest.mark.parametrize("n", [2, 3])
def test_itsset_has_the_hypotheses_of_exactly_n(hypotheses, n):
    ids = kept(*hypotheses, min_group_size=n, max_group_size=n, larger_groups="drop")
    assert sizes(ids, hypotheses[1]) == [n]


@pytest.mark.parametrize(("n", "expected"), [(10, [10, 10]), (15, [15, 15]), (30, [30])])
def test_a_test_set_shares_nothing_with_the_training_set(hypotheses, n, expected):
    sequences, lineages = hypotheses
    training = kept(*hypotheses, min_group_size=10, max_group_size=10)
    assert sizes(training, lineages) == [10] * 4
    exclude = [sequences.take([sequences.ids.index(name) for name in training])]
    test = kept(*hypotheses, exclude, min_group_size=n, max_group_size=n)
    assert sizes(test, lineages) == expected
    assert not set(test) & set(training)


def test_an_excluded_sequence_is_excluded_under_any_id():
    sequences, lineages = reference([lineage()] * 3)
    exclude = [Sequences.from_strings([sequences.strings()[0], "GGGG"], ["other", "r2"])]
    assert kept(sequences, lineages, exclude) == ["r1"]


@pytest.mark.parametrize(("group_by", "count"), [("species", 2), ("auto", 4), ("hypothesis", 2)])
def test_grouping(group_by, count):
    lineages = [lineage("albus", 1), lineage("albus", 2), lineage(), lineage(genus="Alter")] * 2
    assert len(kept(*reference(lineages), group_by=group_by, max_group_size=1)) == count


def test_a_hypothesis_under_two_names_is_one_group_and_on_request_one_class():
    names = ["niger", "albus", "albus", "sp", "sp", "sp"]
    sequences, lineages = reference([lineage(name, 1) for name in names])
    assert curate([sequences], lineages, CurationSettings(False, min_group_size=6))[0] == lineages
    left, steps = curate([sequences], lineages, CurationSettings(False, group_by="hypothesis"))
    assert left == dict.fromkeys(lineages, lineage("albus", 1))
    assert steps[-1].reason.startswith("4 took") and steps[-1].named_species == 1


def test_listed_ids_are_removed_and_a_list_for_another_reference_is_refused():
    sequences, lineages = reference([lineage()] * 3)
    left, steps = curate([sequences], lineages, CurationSettings(), remove=["r1", "gone"])
    assert list(left) == ["r0", "r2"]
    assert "1 more are not in the reference" in steps[1].reason
    with pytest.raises(InputError, match=r"None of the IDs.*'gone'"):
        curate([sequences], lineages, CurationSettings(), remove=["gone"])


def test_a_hypothesis_in_the_id_counts():
    ids = ["SH0000001.07FU_A1_reps", "SH0000001.07FU_A2_reps", "SH0000002.07FU_A3_reps"]
    sequences = Sequences.from_strings(["ACGT"] * 3, ids)
    assert kept(sequences, dict.fromkeys(ids, lineage()), min_group_size=2) == ids[:2]


def test_unidentified_records_are_no_group():
    records = reference([lineage("unidentified")] * 3 + [lineage()] * 2)
    assert kept(*records, drop_unidentified=False, min_group_size=2) == ["r3", "r4"]


def test_a_reference_of_genera_keeps_its_named_genera():
    assert kept(*reference(["A;B;C;D;E;F", "A;B;C;D;E;uncultured"])) == ["r0"]


def test_the_seed_changes_the_sample(hypotheses):
    assert kept(*hypotheses, max_group_size=5) != kept(
        *hypotheses, max_group_size=5, random_state=1
    )


def test_an_empty_result_says_which_steps_emptied_it(hypotheses):
    with pytest.raises(InputError, match=r"No record is left of 98.*fewer than 50: 98"):
        kept(*hypotheses, min_group_size=50)


def test_a_sequence_without_a_lineage_is_named(hypotheses):
    del hypotheses[1]["r5"]
    with pytest.raises(InputError, match="'r5'"):
        kept(*hypotheses)


@given(st.lists(st.integers(0, 4), min_size=1), st.integers(1, 5), st.randoms())
def test_sampling_caps_every_group_whatever_the_order(groups, most, random):
    sequences, lineages = reference([lineage("albus", group) for group in groups])
    ids = kept(sequences, lineages, max_group_size=most)
    assert sizes(ids, lineages) == sorted(min(size, most) for size in Counter(groups).values())
    shuffled = sequences.take(random.sample(range(len(groups)), len(groups)))
    assert set(kept(shuffled, lineages, max_group_size=most)) == set(ids)
