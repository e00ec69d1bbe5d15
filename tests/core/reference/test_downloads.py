import gzip
import io
import re
import tarfile

import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.reference.downloads import join_lineages, read_labelled

FASTA = ">A1;k__Fungi;p__Fictë\nACGTACGT\n>A2;k__Fungi;p__Nova\nTTGGCCRN\n"
RECORDS = [("A1", "ACGTACGT", "k__Fungi;p__Fictë"), ("A2", "TTGGCCRN", "k__Fungi;p__Nova")]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("q2_its2vec.core.sequences.fasta._BLOCK_BYTES", 10_000)


def records(path):
    return [
        record
        for sequences, lineages in read_labelled(path)
        for record in zip(sequences.ids, sequences.strings(), lineages, strict=True)
    ]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="reference.fasta"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def tarred(text):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("release/reference.fasta")
        member.size = len(text.encode())
        archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


SAVED_AS = {
    "plain": FASTA,
    "gzip": gzip.compress(FASTA.encode()),
    "two gzip members": gzip.compress(FASTA[:9].encode()) + gzip.compress(FASTA[9:].encode()),
    "Windows": FASTA.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": FASTA.replace("\n", "\r"),
    "blank lines": "\n" + FASTA.replace("\n", " \n\n"),
    "no last newline": FASTA.rstrip(),
    "wrapped, lower case, blanks": FASTA.replace("ACGTACGT", "acg t\nACgt"),
    "aligned RNA": FASTA.replace("ACGTACGT", "..ACGU--ACGU"),
    "blank after the mark": FASTA.replace(">", "> "),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_however_it_is_saved_a_file_reads_alike(saved, content):
    assert records(saved(content)) == RECORDS


FAULTS = {
    "empty": ("\n", "is empty"),
    "table": ("A1\tk__Fungi\n", "not FASTA"),
    "archive": (tarred(FASTA), "unpack it"),
    "cut short": (gzip.compress(FASTA.encode())[:-9], "cut short"),
    "Latin-1": (FASTA.encode("latin-1"), "not UTF-8.*0xeb.*A1;k__Fungi"),
    "UTF-16": (FASTA.encode("utf-16"), "not UTF-8"),
    "no lineage": (FASTA + ">A3\nACGT\n", "no lineage.*'A3'"),
    "no bases": (">A0;k__Fungi\n" + FASTA, "no sequence.*'A0'"),
    "protein": (FASTA + ">A3;k__Fungi\nMEEP\n", "not IUPAC.*'A3'"),
    "too many stray letters": (FASTA + f">A3;k__Fungi\n{'A' * 197}XX\n", "not IUPAC.*'A3'"),
    "run together": (FASTA + f">A3;k__Fungi\n{'A' * 900}>A4\nAC\n", "not IUPAC.*'A3'"),
    "repeated ID": (FASTA + ">A1;k__Fungi\nACGT\n", "repeat an earlier ID.*'A1'"),
    "long header": (f">A1;k__{'a' * 5000}\nACGT\n", "limit of 5,000 characters"),
    "many ranks": (f">A1;{'Fungi;' * 33}\nACGT\n", "limit of 32 ranks.*'A1'"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        records(saved(content))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_few_stray_letters_are_read_as_n_and_reported(saved, caplog, encoding):
    text = f">A1;k__Fungi\nACGT\n>A2;k__Fungi\n{'A' * 99}Ó\n{'C' * 99}x\n"
    assert records(saved(text.encode(encoding)))[1][1] == f"{'A' * 99}N{'C' * 99}N"
    assert caplog.messages == ["Stray letters were read as N in these records: 'A2'"]


def test_records_without_accessions_are_numbered_across_batches(saved):
    found = records(saved(">Fungi;Ficta;\nACGT\n" * 2500))
    assert [name for name, _, _ in found] == [f"record-{n}" for n in range(1, 2501)]


def test_an_id_repeated_in_a_later_batch_is_found(saved):
    fasta = "".join(f">A{n % 2000};k__Fungi\nACGT\n" for n in range(2001))
    with pytest.raises(InputError, match="'A0'"):
        records(saved(fasta))


def joined(saved, table):
    output = io.StringIO()
    join_lineages(saved(">A1 note\nacgt acgt\n>A2\nTTGGCCRN\n"), saved(table, "taxa.txt"), output)
    return records(saved(output.getvalue()))


TABLE = "A2\tk__Fungi;p__Nova\nA1\tk__Fungi;p__Fictë\n"
TABLES = {
    "no header": TABLE,
    "header": "Feature ID\tTaxon\n" + TABLE,
    "more columns": TABLE.replace("\n", "\t0.9\n"),
    "spreadsheet": '\ufeffA2\t"k__Fungi; p__Nova;"\t\r\n\t\t\r\nA1 \t"k__Fungi;p__Fictë"\t\r\n',
    "commas": TABLE.replace("\t", ","),
    "commas between ranks": TABLE.replace(";", ","),
    "rank columns": "id\tstrain\tPhylum\tKingdom\nA1\t7\tFictë\tFungi\nA2\t\tp__Nova\tFungi\n",
    "rank columns, title": "Strains;;\n;;\nID;kingdom;phylum\nA1;Fungi;Fictë\nA2;Fungi;Nova\n",
    "rank columns, R's CSV": '"","Kingdom","Phylum"\n"A1","Fungi","Fictë"\n"A2","Fungi","Nova"\n',
    "rank columns, R's table": "Kingdom\tPhylum\nA1\tFungi\tFictë\nA2\tFungi\tNova\n",
    "IDs last": "Kingdom\tPhylum\tid\nFungi\tFictë\tA1\nFungi\tNova\tA2\n",
    "rows to spare": TABLE + "A3\tk__Fungi\n",
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_lineages_are_joined_by_id(saved, table):
    assert joined(saved, table) == RECORDS


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("A1\tk__Fungi\n", "no lineage in taxa.txt: 'A2'"),
        ("A1\tk__Fungi\nA2\t\n", "no lineage in taxa.txt: 'A2'"),
        (TABLE + "A1\tk__Fungi\n", "more than one row for 'A1'"),
        ("A1 Fungi\nA2 Fungi\n", "an ID, a tab and a lineage"),
        (TABLE.replace("\t", ";"), "column for each rank"),
        ("id\tgenus\tspecies\nA1\tA;B\tc\n", "semicolon inside a name.*'A1'"),
        ("A1\tk__Fungi\tp__Ficta\nA2\tk__Fungi\tp__Nova\n", "column for each rank.*'A1'"),
        ('A1\t"k__Fungi\nA2\tk__Fungi\n', "taxa.txt.*quot"),
    ],
)
def test_a_faulty_table_is_named(saved, table, message):
    with pytest.raises(InputError, match=message):
        joined(saved, table)


@pytest.mark.parametrize(
    ("name", "count", "ranks"),
    [
        ("unite-general-2025.fasta", 500, 8),
        ("unite-sintax.fasta.gz", 5000, 8),
        ("eukaryome.fasta", 500, 7),
    ],
)
def test_real_downloads_give_accessions_and_whole_lineages(shared, name, count, ranks):
    found = records(shared / "data" / "formats" / name)
    assert len(found) == count
    assert all(name.isalnum() and name[-1].isdigit() for name, _, _ in found)
    assert {lineage.count(";") + 1 for _, _, lineage in found} == {ranks}


def test_refseqs_records_each_give_a_genus_and_species(shared):
    found = {name: text for name, _, text in records(shared / "data/formats/refseq.fasta")}
    assert len(found) == 395
    assert all(
        re.fullmatch(r"g__(\w+);s__\1_[a-z-]+(_(var|subsp)\._[a-z]+)?", text)
        for text in found.values()
    )
    assert found["NR_154998.1"] == "g__Candida;s__Candida_auris"
