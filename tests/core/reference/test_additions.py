import re

import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.additions import add
from q2_its2vec.core.reference.downloads import Labelled
from q2_its2vec.core.reference.headers import parse_header
from q2_its2vec.core.reference.placement import _agreed
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.simulation import simulate_reference

SEQUENCES, LINEAGES = simulate_reference(n_species=50, strains=3, seed=0)
STRINGS = SEQUENCES.strings()
FIRST = LINEAGES[0]
GENUS, SPECIES = (name[3:] for name in FIRST.split(";")[5:])
FAR = next(row for row, text in enumerate(LINEAGES) if text.split(";")[1] != FIRST.split(";")[1])


def upper(lineage, depth):
    return ";".join(lineage.split(";")[:depth])


def added(records, lineages=LINEAGES):
    ids, names = zip(*map(parse_header, records), strict=True)
    given = Labelled(Sequences.from_strings(records.values(), ids), list(names))
    result, report = add(Labelled(SEQUENCES, lineages), given)
    assert result.sequences.strings() == list(records.values())
    assert result.sequences.ids == report.index.tolist()
    assert result.lineages == report["new lineage"].tolist()
    return report


SPELLINGS = {
    "UNITE": lambda text: text,
    "no prefixes": lambda text: re.sub("[a-z]__", "", text),
    "blanks": lambda text: re.sub("(?<=[a-z])_(?=[a-z])", " ", text),
    "epithets": lambda text: re.sub("s__[A-Za-z]+_", "s__", text),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_known_species_or_genus_gives_its_lineage_in_the_references_spelling(spell):
    records = {f"a {SPECIES}": STRINGS[0], f"b [{GENUS}] novus CBS 1": STRINGS[FAR]}
    report = added(records, list(map(spell, LINEAGES)))
    new = f"{upper(FIRST, 6)};s__{GENUS}_novus"
    assert report["new lineage"].tolist() == [spell(FIRST), spell(new)]
    assert report["placed by"].tolist() == ["name of species", "name of genus"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda text: f"{text};sh__SH{LINEAGES.index(text):07}.10FU", FIRST),
        (lambda text: upper(text, 6), FIRST),
        (lambda text: f"{text}_var._{text.rpartition('_')[2]}", None),
    ],
    ids=["hypotheses", "genera", "typical varieties"],
)
def test_a_species_is_placed_in_a_reference_of_any_depth(change, expected):
    report = added({f"a {SPECIES}": STRINGS[0]}, list(map(change, LINEAGES)))
    assert report["new lineage"].tolist() == [expected or change(FIRST)]


def test_an_addition_keeps_its_own_names_below_the_lowest_known_one():
    own = f"k__Fungi;p__Old;c__Old;{FIRST.split(';')[3]};f__Novaceae;g__Novus;s__Novus_albus"
    report = added({f"a {own}": STRINGS[0]})
    assert report["new lineage"]["a"] == f"{upper(FIRST, 4)};f__Novaceae;g__Novus;s__Novus_albus"


def test_a_new_genus_is_placed_by_its_sequences_and_stays_one_genus():
    records = {"a Novus albus": STRINGS[0], "b Novus niger": "ACGT" * 40}
    records |= {
        "c Alter albus": STRINGS[0],
        "d Alter niger": STRINGS[FAR],
        "e Ignotus x-a": "A" * 99,
    }
    report = added(records)
    unknown = [f"{prefix}__unidentified" for prefix in "kpcof"]
    assert [upper(text, 6) for text in report["new lineage"]] == [
        *[f"{upper(FIRST, 5)};g__Novus"] * 2,
        *[";".join(["k__Fungi", *unknown[1:], "g__Alter"])] * 2,
        ";".join([*unknown, "g__Ignotus"]),
    ]
    assert report["placed by"].tolist()[::2] == [
        "sequence, to family",
        "sequence, to kingdom",
        "nothing",
    ]


def test_between_homonyms_the_sequence_decides():
    far = LINEAGES[FAR].split(";")[5]
    lineages = [text.replace(f"{far};", f"g__{GENUS};") for text in LINEAGES]
    report = added({f"a {GENUS} novus": STRINGS[0], f"b {GENUS} alter": STRINGS[FAR]}, lineages)
    families = [upper(text, 5) for text in report["new lineage"]]
    assert families == [upper(FIRST, 5), upper(LINEAGES[FAR], 5)]


def test_clashing_ids_and_identical_references_of_another_name_are_listed():
    taken = SEQUENCES.ids[1]
    turned = Sequences.from_strings([STRINGS[0][3:]]).flipped(True).strings()[0]
    changed = STRINGS[0][:-60] + "ACGTACGT" + STRINGS[0][-60:]
    records = {f"{taken} {SPECIES}": STRINGS[0], f"{taken}_added {GENUS} novus": turned}
    report = added(records | {f"c {GENUS} novus": changed})
    assert report.index.tolist() == [f"{taken}_added_added", f"{taken}_added", "c"]
    assert report["clashing ID"].tolist() == [taken, "none", "none"]
    same, other, unlike = report["identical to"]
    assert (same, unlike) == ("none", "none")
    assert f"{SEQUENCES.ids[0]} ({SPECIES.replace('_', ' ')})" in other


def test_an_agreed_path_ends_in_a_name():
    assert _agreed({("A", "unidentified", "B"), ("A", "unidentified", "C"), ()}) == ("A",)


def test_a_reference_without_genera_is_refused():
    with pytest.raises(InputError, match="no genera"):
        added({f"a {SPECIES}": STRINGS[0]}, [upper(text, 4) for text in LINEAGES])
