import gzip
import textwrap
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences import fasta
from q2_its2vec.core.sequences.batch import ALPHABET, Sequences

RECORDS = st.lists(
    st.tuples(st.text("ab1>|é", min_size=1, max_size=5), st.text(ALPHABET, max_size=30)),
    min_size=1,
    max_size=5,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fasta") / "reads.fasta"


@given(RECORDS, st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), st.booleans(), st.booleans())
def test_a_block_may_end_anywhere(path, records, newline, marked, ends_in_newline):
    lines = []
    for name, bases in records:
        lines += [f">{name} length>{len(bases)}", *textwrap.wrap(bases, 7)]
    text = newline.join(lines) + newline * ends_in_newline
    path.write_bytes(text.encode("utf-8-sig" if marked else "utf-8"))
    for size in range(4, 50):
        with patch.object(fasta, "_BLOCK_BYTES", size):
            sequences = fasta.read_fasta(path)
        assert list(zip(sequences.ids, sequences.strings(), strict=True)) == records


def test_a_long_file_is_streamed_and_comes_back_as_written(path):
    written = Sequences.from_strings("ACGTN" * (number % 50) for number in range(50_000))
    fasta.write_fasta(written, path)
    batches = list(fasta.read_batches(path))
    assert len(batches) > 1
    read = Sequences.concatenate(batches)
    assert (read.ids, read.strings()) == (written.ids, written.strings())


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_empty_file_has_no_records(path, text):
    path.write_text(text)
    assert len(fasta.read_fasta(path)) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"a\tACGT\n", "not FASTA or FASTQ: it begins 'a"),
        (b">a\nAC\n> \nGGTT\n", "no ID.*GGTT"),
        (b">caf\xe9\nAC\n", "not UTF-8.*0xe9 after 'caf'"),
        (b"@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII\n", "FASTQ file at line 8"),
        (gzip.compress(b">a\nACGT\n")[:-9], "cut short"),
        (gzip.compress(b">a\nACGT\n")[:10] + b"\xff" * 30, "damaged"),
        (gzip.compress(b">a\nACGT\n")[:-8] + b"\xff" * 8, "damaged"),
    ],
    ids=range(7),
)
def test_a_malformed_file_is_explained(path, text, message):
    path.write_bytes(text)
    with pytest.raises(InputError, match=message):
        fasta.read_fasta(path)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [b">a caf\xe9\nAC\ngt\n  >b\nNN", b"@a 1:N\r\nACgt\r\n+\r\n@III\r\n@b\nNN\n+b\n>I\n"],
)
def test_each_format_reads_alike_from_a_file_or_a_pipe(path, monkeypatch, text, pack, piped):
    path.write_bytes(pack(text))
    with path.open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        sequences = fasta.read_fasta("-" if piped else path)
    assert (sequences.ids, sequences.strings()) == (["a", "b"], ["ACGT", "NN"])


@pytest.mark.parametrize("end", ["", "\n", "\n\n", "\r\n\r\n\r\n"], ids=repr)
def test_fastq_may_end_in_empty_lines_but_not_in_half_a_record(tmp_path, end):
    path = tmp_path / "reads.fastq"
    path.write_text(f"@a\nACGT\n+\nIIII{end}")
    assert fasta.read_fasta(path).strings() == ["ACGT"]
    path.write_text(f"@a\nACGT\n+\nIIII\n@b\nAC{end}")
    with pytest.raises(InputError, match=r"reads\.fastq"):
        fasta.read_fasta(path)
