"""Headers, tables and additions that could pass for something that they are not."""

import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.binomials import binomial_lineage
from q2_its2vec.core.reference.downloads import Labelled
from q2_its2vec.core.reference.placement import place
from q2_its2vec.core.reference.tables import read_lineages
from q2_its2vec.core.sequences.batch import Sequences

GENUS = "k__Fungi;p__P;c__C;o__O;f__F;g__Alba"
SPECIES = [f"{GENUS};s__Alba_{name}" for name in ("nova_var._nova", "nova_var._rara", "vera")]


def placed(lineage):
    reference = Labelled(Sequences.from_strings(["ACGT"] * 3), SPECIES)
    return place(reference, Labelled(Sequences.from_strings(["ACGT"]), [lineage]))[0].lineage


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Alba nova var. rara CBS 1", SPECIES[1]),
        ("Alba nova var. nova", SPECIES[0]),
        ("Alba nova var. ignota", f"{GENUS};s__Alba_nova_var._ignota"),
        ("Alba vera var. ignota", SPECIES[2]),
    ],
)
def test_an_addition_never_gets_another_variety(name, expected):
    assert placed(binomial_lineage(name)) == expected


def test_a_plant_does_not_join_the_fungal_genus_of_its_name(simulated):
    genus = simulated[1][0].split(";")[5]
    plant = f"k__Viridiplantae;p__P;c__C;o__O;f__F;{genus};s__{genus[3:]}_alba"
    addition = Labelled(Sequences.from_strings(["ACGTTGCATGCATGGGACT" * 9]), [plant])
    assert place(Labelled(*simulated), addition)[0].lineage == plant


@pytest.mark.parametrize("text", ["Clinical isolate Candida auris", "Aspergillus sect. Nigri"])
def test_an_ordinary_word_is_no_epithet(text):
    assert binomial_lineage(text) == ""


def test_a_host_s_name_is_not_taken_for_the_lineage(tmp_path):
    (tmp_path / "t.tsv").write_text(f"id\thost\ttaxonomy\nA\tQuercus robur\t{GENUS}\n")
    assert read_lineages(tmp_path / "t.tsv", "A")["A"] == GENUS


@pytest.mark.parametrize("heading", ["Phyllum", "species name"])
def test_a_heading_that_is_nearly_a_rank_is_refused(tmp_path, heading):
    (tmp_path / "t.csv").write_text(f"id,kingdom,genus,{heading}\nA,Fungi,Alba,x\n")
    with pytest.raises(InputError, match=heading):
        read_lineages(tmp_path / "t.csv", "A")
