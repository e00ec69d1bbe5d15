"""From FASTQ text to calls, joined mates and the spool."""

import gzip

import dnaio
import numpy as np
import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_SEQUENCE_LENGTH
from q2_its2vec.core.samples.reads import GAP
from q2_its2vec.core.samples.spool import spooled
from q2_its2vec.core.sequences import fastq as parser

ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC"
CLEAN = b"@a 1\nACGT\n+\n@I5+\n@empty\n\n+\n\n@b\nGGATC\n+b\n+5?II\n"


def read_all(*paths):
    with spooled(paths) as spool:
        reads = spool.load(np.arange(len(spool.lengths)))
        levels = [(reads.row(row) >> 4).tolist() for row in range(reads.size)]
        return reads.sequences().strings(), levels, spool.merged


def turned(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


@pytest.mark.parametrize("block_bytes", [7, 100, 1 << 20])
def test_reads_are_dnaios_wherever_blocks_end(fastq, rng, random_bases, monkeypatch, block_bytes):
    monkeypatch.setattr(parser, "_BLOCK_BYTES", block_bytes)
    lengths = rng.integers(0, 90, 60)
    path = fastq((random_bases(n), "".join(map(chr, rng.integers(38, 75, n)))) for n in lengths)
    with dnaio.open(path) as file:
        records = list(file)
    bases, levels, _ = read_all(path)
    assert bases == [record.sequence for record in records]
    bits = [(ord(char) - 33) / 10 * np.log2(10) for each in records for char in each.qualities]
    assert np.abs(np.concatenate(levels) - bits).max() <= 0.51


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(CLEAN[:17]) + gzip.compress(CLEAN[17:]),
        CLEAN.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf\n" + CLEAN + b"\n\n\n\n\n",
        CLEAN.rstrip(),
        CLEAN.replace(b"ACGT", b"acgu"),
    ],
    ids=["gzip in two members", "CRLF", "BOM and blank lines", "no last break", "lower-case RNA"],
)
def test_files_as_they_are_saved_give_the_same_reads(fastq, text):
    assert read_all(fastq(text)) == read_all(fastq(CLEAN))
    assert read_all(fastq(text))[0] == ["ACGT", "", "GGATC"]


@pytest.mark.parametrize(
    "text, message",
    [
        (b">a\nACGT\n", "is not FASTQ"),
        (CLEAN + b"@c\nACGT\n+\nIII\n", "'@c' does not have as many qualities"),
        (CLEAN + b"@c\nAC\nGT\n+\nIIII\n", "'@c' is not four lines"),
        (CLEAN + b"\n@c\nACGT\n+\nIIII\n", "has a blank line before the record '@c'"),
        (CLEAN + b"@c\nAC-T\n+\nIIII\n", "'@c' holds characters that are not IUPAC"),
        (CLEAN + b"@c\nACGT\n+\nI II\n", "'@c' holds characters that are not qualities"),
        (CLEAN + b"@c\nACG", "cut short in the record '@c'"),
        (gzip.compress(CLEAN)[:-9], "cut short or damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_by_its_record(fastq, text, message):
    with pytest.raises(InputError, match=message):
        read_all(fastq(text))


def test_phred_64_is_read_as_phred_33_is(fastq):
    phreds = [40, 38, 30, 2, 12, 20]
    old, new = (fastq([("ACGTAC", "".join(chr(z + q) for q in phreds))]) for z in (64, 33))
    assert read_all(old) == read_all(new)
    assert read_all(new)[:2] == (["ACGNAC"], [[13, 13, 10, 0, 4, 7]])


def test_the_high_qualities_of_pacbio_are_not_phred_64(fastq):
    assert read_all(fastq([("ACG", "~~I")]))[1] == [[15, 15, 13]]


@pytest.mark.parametrize("quality", "!+")
def test_a_placeholder_quality_is_read_as_q30(fastq, quality):
    assert read_all(fastq([("ACGT", quality * 4)]))[:2] == (["ACGT"], [[10] * 4])


def test_a_tail_of_g_is_cut_but_a_short_run_stays(fastq):
    reads = ["ACGTA" + "G" * 40, "ACGTA" + "G" * 9, "G" * 50]
    assert read_all(fastq(reads))[0] == ["ACGTA", reads[1], ""]


def test_a_giant_read_is_cut_to_the_limit(fastq):
    giant = "ACT" * MAX_SEQUENCE_LENGTH
    assert read_all(fastq([giant, "ACGT"]))[0] == [giant[:MAX_SEQUENCE_LENGTH], "ACGT"]


def test_mates_merge_lose_their_adapters_or_keep_a_gap(fastq, random_bases):
    inserts = [random_bases(length) for length in (70, 100, 150, 180, 260)]
    files = (fastq([(way(s) + ADAPTER)[:100] for s in inserts]) for way in (str, turned))
    bases, _, merged = read_all(*files)
    assert bases == [*inserts[:4], inserts[4][:100] + "N" * GAP + inserts[4][-100:]]
    assert merged == 4


def test_the_surer_mate_wins_and_agreement_adds_up(fastq, random_bases):
    insert = random_bases(30) + "A" + random_bases(30)
    forward = fastq([(insert[:30] + "C" + insert[31:], "5" * 30 + "+" + "5" * 30)])
    (bases,), (levels,), _ = read_all(forward, fastq([(turned(insert), "5" * 61)]))
    assert (bases, levels[29:31]) == (insert, [7 + 7, 7 - 3])


@pytest.mark.parametrize(
    "one, other, agree",
    [
        ("a/1", "a/2", True),
        ("a 1:N:0", "a 2:N:0", True),
        ("SRR1.7.1", "SRR1.7.2", True),
        ("x:11", "x:12", False),
        ("a", "ab", False),
    ],
)
def test_mates_must_have_one_id(fastq, one, other, agree):
    files = [fastq(f"@{name}\nACGT\n+\nIIII\n".encode()) for name in (one, other)]
    if agree:
        assert len(read_all(*files)[0]) == 1
    else:
        with pytest.raises(InputError, match="out of step"):
            read_all(*files)


def test_a_read_without_a_mate_is_refused(fastq):
    with pytest.raises(InputError, match="'@r2' has no mate"):
        read_all(fastq(["ACGT"] * 2), fastq(["ACGT"] * 3))
