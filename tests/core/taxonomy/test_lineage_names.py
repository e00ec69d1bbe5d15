import pytest

from q2_its2vec.core.taxonomy.lineages import bare_name, is_placeholder, split_lineage
from q2_its2vec.core.taxonomy.tree import Taxonomy, genus_rank

PLACEHOLDERS = [
    *("", "g__", "__", "D_5__", "-", ".", "?", "NA", "n/a", "s__unidentified", "Unclassified"),
    *("uncultured_Fictus", "Fictales_unclassified", "f__Unknown_Family", "soil metagenome"),
    *("s__Fictus_sp", "Fictus sp.", "Fictus.sp", "s__sp", "Fictus_spp."),
    *("f__Fictales_fam_Incertae_sedis", "Ficta.cl.incertae.sedis", "Incertae Sedis"),
    *("IncertaeSedis", "incertae-sedis", "Fictales_insertae_sedis", "Fictales inc. sed."),
    *("s__Russula_sp_1", "Russula sp. ABC-2019", "fungal sp. K12", "Russula sp1", "Russula sp.2"),
    *("Russula_Sp_A", "s__sp.3", "Russula n. sp. 4", "Russula sp. 'alba'", "Russula sp-5"),
    *("Leotiomycetes_X", "Ascomycota_XXX", "Ascomycota_XXX_sp.", "g__Helotiales_gen"),
    *("Russula cf. emetica", "s__Russula_aff_emetica_2", "cf. Russula", "Agaricales indet."),
    *("s__Ambrosia_fungus", "fungal endophyte", "environmental samples", "undetermined"),
]
NAMES = [
    "g__Spathularia",
    "s__crispa",
    "s__Fictus_wasp",
    "s__nana",
    "s__incerta",
    "GS11",
    "g__Ñu",
    "Fusarium oxysporum f. sp. lycopersici",
    "s__Fusarium_solani_f.sp._pisi",
    "s__graminis_f_sp_tritici",
    "s__oxysporum.f.sp.cubense",
    "Fictus albus sp. nov.",
    "Fictus albus SP 123",
    "Fictus affinis",
    "s__Fictus_spinosus",
    "s__speciosa",
    "k__Fungi",
    "Xylaria",
    "Genea",
    "Fictus_albus_var_albus",
]


@pytest.mark.parametrize("name", PLACEHOLDERS)
def test_placeholders(name):
    assert is_placeholder(name)


@pytest.mark.parametrize("name", NAMES)
def test_names_are_not_placeholders(name):
    assert not is_placeholder(name)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (" k__A ;\u00a0p__B c; ;", ["k__A", "p__B c"]),
        (";B;;D", ["", "B", "", "D"]),
        ("", [""]),
        ("k__A, p__B,c__C, D", ["k__A", "p__B", "c__C, D"]),
        ("A,B,C;", ["A", "B", "C"]),
        ("A;B, C, D", ["A", "B, C, D"]),
    ],
)
def test_blanks_and_last_semicolons_go_but_empty_ranks_keep_their_place(text, names):
    assert split_lineage(text) == names


def test_only_the_prefix_is_taken_off():
    names = ["sh__SH1", "k___plastid", "D_0__A", "Fictus_albus"]
    assert list(map(bare_name, names)) == ["SH1", "_plastid", "A", "Fictus_albus"]


@pytest.mark.parametrize(
    ("lineage", "last"),
    [
        ("A;B;C;D;E;F", "genus"),
        ("A;B;C;D;E;F;G", "species"),
        ("A;B;C;D;E;F;G;SH0000001.10FU", "species hypothesis"),
        ("A;B;C;D;E;F;G;H", "level 8"),
        ("d__A;k__B;p__C;c__D;o__E;f__F;g__G;s__H", "species"),
    ],
)
def test_ranks_are_named_only_where_that_is_safe(lineage, last):
    assert Taxonomy.build([lineage])[0].rank_names[-1] == last


MAIN = "Ascomycota;Fictomycetes;Fictales;Fictaceae;Fictus"
BELOW_KINGDOM = ["phylum", "class", "order", "family", "genus", "species"]
BARE = {
    "RDP": (
        "Root;Fungi;Ascomycota;Fictomycotina;Fictomycetes;Fictomycetidae;Fictales;Fictaceae;"
        "Fictus;Fictus_albus",
        ["level 1", "kingdom", "phylum", "subphylum", "class", "subclass", *BELOW_KINGDOM[2:]],
    ),
    "from phylum": (f"{MAIN};Fictus albus", BELOW_KINGDOM),
    "from phylum, epithets": (f"{MAIN};albus", BELOW_KINGDOM),
    "from phylum to genus": (MAIN, BELOW_KINGDOM[:-1]),
    "from domain": (f"Eukaryota;Fungi;{MAIN};albus", ["domain", "kingdom", *BELOW_KINGDOM]),
    "a variety": (f"Fungi;{MAIN};Fictus albus;minor", ["kingdom", *BELOW_KINGDOM, "level 8"]),
    "hypotheses": (f"{MAIN};albus;SH0000001.10FU", [*BELOW_KINGDOM, "species hypothesis"]),
    "genus and species": ("Fictus;Fictus albus", ["genus", "species"]),
    "bacteria": ("Bacteria;Ficta;Fictia;Fictales;Fictaceae;F", ["kingdom", *BELOW_KINGDOM[:-1]]),
    "PR2": (
        "Eukaryota;Opisthokonta;Fungi;Ascomycota;Ascomycota_X;Ascomycota_XX;Fictus;Fictus_albus",
        ["domain", "level 2", "kingdom", "phylum", "level 5", "level 6", "genus", "species"],
    ),
    "endings out of order": ("Fictales;Ascomycota", ["kingdom", "phylum"]),
}


@pytest.mark.parametrize(("lineage", "ranks"), BARE.values(), ids=BARE)
def test_bare_names_show_their_ranks_by_their_endings(lineage, ranks):
    assert list(Taxonomy.build([lineage, lineage.partition(";")[0]])[0].rank_names) == ranks


def test_one_odd_ending_does_not_decide_a_rank():
    lineages = [f"Fungi;{MAIN}", f"Fungi;{MAIN}a", f"Fungi;{MAIN}ales"]
    assert Taxonomy.build(lineages)[0].rank_names[-1] == "genus"


@pytest.mark.parametrize(
    ("ranks", "genus"),
    [(["genus", "level 2", "species"], 0), (["family", "genus"], 1), ("abc", 1), ("a", 0)],
)
def test_genus_is_found_by_name_or_else_above_species(ranks, genus):
    assert genus_rank(list(ranks)) == genus
