import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.reference.headers import parse_header

FAMILY = "k__Fungi;p__Ficta;c__Fictomycetes;o__Fictales;f__Fictaceae"
SPECIES = f"{FAMILY};g__Fictus;s__Fictus_albus"
SH = "SH0000001.10FU"
EIGHT = f"{SPECIES};sh__{SH}"
BARE = "Fungi;Ficta;Fictomycetes;Fictales;Fictaceae;Fictus;albus"


def as_sintax(lineage):
    return lineage.replace("__", ":").replace(";", ",")


HEADERS = {
    "general": (f"Fictus_albus|ZZ000001|{SH}|refs|{SPECIES}", "ZZ000001", EIGHT),
    "general, singleton": (f"Fictus albus|UDB01|{SH}|reps_singleton|{SPECIES}", "UDB01", EIGHT),
    "general, eight ranks": (f"Fictus_albus|ZZ000001|{SH}|reps|{EIGHT}", "ZZ000001", EIGHT),
    "general, empty eighth": (f"Fictus_albus|ZZ000001|{SH}|reps|{SPECIES};sh__", "ZZ000001", EIGHT),
    "INSD": (f"ZZ000001|{SPECIES}|{SH}", "ZZ000001", EIGHT),
    "INSD, no hypothesis": (f"ZZ000001|{SPECIES}|", "ZZ000001", SPECIES),
    "QIIME": (f"{SH}_ZZ000001_reps_singleton {SPECIES}", "ZZ000001", EIGHT),
    "QIIME, RefSeq": (f"{SH}_NR_000001_refs\t{SPECIES};", "NR_000001", EIGHT),
    "SINTAX": (f"ZZ000001.1;tax={as_sintax(SPECIES)};", "ZZ000001.1", SPECIES),
    "SINTAX, annotated": (f"a;size=2;tax={as_sintax(SPECIES)};note=x", "a", SPECIES),
    "SINTAX, comma in a name": ("a;tax=k:Fungi,p:A, B", "a", "k__Fungi;p__A, B"),
    "SINTAX, gap": ("a;tax=d:Fungi,o:Fictales;", "a", "d__Fungi;p__;c__;o__Fictales"),
    "SINTAX, two top ranks": ("a;tax=d:Eukaryota,k:Fungi;", "a", "d__Eukaryota;k__Fungi"),
    "UNITE's SINTAX": (f"UDB01|{SH};tax={as_sintax(SPECIES)}_{SH};", "UDB01", EIGHT),
    "UNITE's SINTAX, family": (
        f"UDB01|{SH};tax={as_sintax(FAMILY)};",
        "UDB01",
        f"{FAMILY};g__;s__;sh__{SH}",
    ),
    "SINTAX from general": (
        f"GS99_sp_ZZ000001_{SH}_reps_singleton_;tax={as_sintax(SPECIES)}",
        "ZZ000001",
        EIGHT,
    ),
    "SINTAX from general, RefSeq": (
        f"Fictus_albus_NR_000001_{SH}_refs_;tax={as_sintax(SPECIES)}",
        "NR_000001",
        EIGHT,
    ),
    "DADA2": (f"{BARE};", "", BARE),
    "DADA2, prefixes": (f"{SPECIES};", "", SPECIES),
    "DADA2, kingdom": ("Fungi;", "", "Fungi"),
    "DADA2, blanks": ("Bacteria; Ficta sensu stricto 1;", "", "Bacteria;Ficta sensu stricto 1"),
    "EUKARYOME": (
        f"EUK0000001;{FAMILY};g__A(Fungi);s__b",
        "EUK0000001",
        f"{FAMILY};g__A(Fungi);s__b",
    ),
    "EUKARYOME, organelle": ("ZZ000001;k___plastid;p__x", "ZZ000001", "k___plastid;p__x"),
    "EUKARYOME, no prefixes": (f"EUK0000001;{BARE}", "EUK0000001", BARE),
    "ID and lineage": (f"001 {BARE}", "001", BARE),
    "ID, words and lineage": (f"NA from soil {SPECIES}", "NA", SPECIES),
    "no prefixes, hypothesis": (f"{SH}_A1_refs Fungi;Ficta", "A1", f"Fungi;Ficta;;;;;;{SH}"),
    "first prefix missing": ("a Fungi;p__Ficta", "a", "Fungi;p__Ficta"),
    "ID, tab and lineage": ("a\tcellular organisms;Fungi", "a", "cellular organisms;Fungi"),
    "commas": (f"a {SPECIES.replace(';', ', ')}", "a", SPECIES),
    "PR2": ("A1.1_U|18S_rRNA||Eukaryota|Ficta_X|Fictus", "A1.1_U", "Eukaryota;Ficta_X;Fictus"),
    "RDP": (
        'S1 Fictus albus; T 1\tLineage=Root;rootrank;Fungi;domain;"Ficta";phylum;Fictidae;subclass;'
        "Fictales;order;Fictus;genus",
        "S1",
        "d__Fungi;p__Ficta;c__;o__Fictales;f__;g__Fictus;s__Fictus_albus",
    ),
    "RDP, no species": ("S1 Alter albus\tLineage=Root;rootrank;Fictus;genus", "S1", "g__Fictus"),
    "only an order": ("a Fictales sp. 3", "a", "g__;s__Fictales_sp"),
    "only a genus": ("a Fictus sp1", "a", "g__Fictus;s__Fictus_sp"),
    "a doubtful species": ("a Fictus cf. albus", "a", "g__Fictus;s__Fictus_cf._albus"),
    "uncultured": ("a Uncultured fungus clone 3", "a", "g__;s__Uncultured_fungus"),
    "numbered ranks": ("a D_0__Bacteria;D_1__Ficta", "a", "D_0__Bacteria;D_1__Ficta"),
}


@pytest.mark.parametrize(("header", "accession", "lineage"), HEADERS.values(), ids=HEADERS)
def test_each_database_is_read(header, accession, lineage):
    assert parse_header(header) == (accession, lineage)


@pytest.mark.parametrize(
    "header",
    [
        "",
        "ASV1",
        "Fungi",
        "ASV1;size=12;",
        "zotu;size=12;",
        f"{SH}_ZZ000001_refs",
        "Fictus albus",
        "ZZ000001 soil sample",
        "ZZ000001 ITS region",
        "ZZ000001 Sample A",
        "a Cellular organisms; Eukaryota; Fungi",
        "a;tax=;",
        "a;tax=Fungi,Ficta;",
        "a;tax=k:Fungi;p:Ficta;",
        "a k__Fungi|p__Ficta",
        "a k__Fungi;p__A|B;c__C",
    ],
)
def test_no_lineage_is_made_up_or_cut_short(header):
    assert parse_header(header).lineage == ""


@pytest.mark.parametrize(
    "name",
    [
        "Fictus albus",
        "\tFictus  albus ",
        "Fictus_albus_CBS_1",
        "[Fictus] albus CBS 1.01 ITS region; from TYPE material",
        "Fictus albus var. albus H. Smith [E21]",
        "Fictus albus 18S rRNA gene, partial; ITS1, complete; and 28S",
        "Fictus albus;size=3;",
    ],
)
def test_a_binomial_is_a_genus_and_a_species(name):
    assert parse_header(f"NR_000001.1 {name}") == ("NR_000001.1", "g__Fictus;s__Fictus_albus")


words = st.text("abcdeëßxyz-.() 0_", min_size=1, max_size=12).map(lambda word: f"A{word}a")


@given(st.lists(words.filter(lambda word: "__" not in word), min_size=7, max_size=7))
def test_every_form_of_one_record_reads_alike(names):
    lineage = ";".join(f"{rank}__{name}" for rank, name in zip("kpcofgs", names, strict=True))
    forms = [
        f"{names[-1]}|ZZ000001|{SH}|reps|{lineage}",
        f"ZZ000001|{lineage}|{SH}",
        f"ZZ000001|{SH};tax={as_sintax(lineage)}_{SH};",
        f"{SH}_ZZ000001_reps {lineage.replace(';', '; ')};",
        f"ZZ000001;{lineage};sh__{SH}",
    ]
    assert set(map(parse_header, forms)) == {("ZZ000001", f"{lineage};sh__{SH}")}
