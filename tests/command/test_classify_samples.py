import gzip
from pathlib import Path

import pandas as pd
import pytest

from q2_its2vec.core.simulation import simulate_reads


def write(name, reads):
    text = "".join(f"@r{i}\n{row}\n+\n{'I' * len(row)}\n" for i, row in enumerate(reads)).encode()
    Path(name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return name


@pytest.fixture
def count(its2vec, data):
    return lambda *files: its2vec(
        "classify-samples", *files, "--classifier", data.classifier, "--output", "counts"
    )


@pytest.fixture(scope="module")
def strain(data):
    reads, (lineage,) = simulate_reads(data.sequences, data.lineages, 1, divergence=0)
    return reads.strings()[0], reads.flipped(True).strings()[0], lineage


def results():
    return [
        pd.read_csv(f"counts/{name}.tsv", sep="\t", index_col=0)
        for name in ("table", "taxonomy", "stats")
    ]


def test_files_become_samples_and_pairs_by_their_names(count, strain):
    forward, reverse, lineage = strain
    done = count(
        write("soil_S1_L001_R2_001.fastq.gz", [reverse[:200]] * 3),
        write("soil_S1_L001_R1_001.fastq.gz", [forward[:200]] * 3),
        write("001.fq", [reverse] * 5),
        write("blank.fastq.gz", []),
    )
    assert (done.status, done.err) == (0, "")
    table, taxonomy, stats = results()
    named = table.rename(taxonomy["Taxon"])
    assert named.to_dict("index") == {lineage: {"soil": 3, "001": 5, "blank": 0}}
    assert stats["merged pairs"].to_dict() == {"soil": 3, "001": 0, "blank": 0}


def test_paired_takes_files_two_by_two(count, strain):
    files = write("SRR7_1.fastq", strain[:1]), write("SRR7_2.fastq", strain[1:2])
    assert count("--paired", *files).status == 0
    assert results()[2]["merged pairs"].to_dict() == {"SRR7": 1}


@pytest.mark.parametrize("ids, warns", [("a/1 a/2", True), ("a a", True), ("a1 a2", False)])
def test_mates_that_are_taken_for_samples_get_a_warning(count, caplog, ids, warns):
    files = "SRR7_1.fastq", "SRR7_2.fastq"
    for file, name in zip(files, ids.split(), strict=True):
        Path(file).write_text(f"@{name} length=4\nACGT\n+\nIIII\n")
    assert count(*files).status == 0
    assert ("'SRR7_1', 'SRR7_2' share read IDs" in caplog.text) == warns


def test_a_wrong_file_is_found_before_any_sample_is_classified(count, data):
    done = count(write("a.fastq", ["ACGT"]), data.fasta)
    assert done.status == 1 and "asvs.fasta is not FASTQ" in done.err
    assert not Path("counts").exists()


def test_an_input_is_not_overwritten(count):
    Path("counts").mkdir()
    done = count(write("counts/stats.tsv", ["ACGT"]))
    assert done.status == 1 and "would overwrite the input" in done.err
    assert Path("counts/stats.tsv").read_text().startswith("@r0")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["a_S1_L001_R1_001.fastq", "a_S1_L002_R1_001.fastq"], "would be the sample 'a'"),
        (["--paired", "a.fastq"], "an even number of files"),
        (["--paired", "a.fastq", "a.fastq"], "a.fastq is given as its own mate"),
        ([".fastq"], "cannot be named ''"),
        (["caf\udce9.fastq"], r"cannot be named 'caf\udce9'"),
    ],
)
def test_files_that_make_no_samples_are_refused(count, arguments, message):
    done = count(*(name if name.startswith("-") else write(name, []) for name in arguments))
    assert done.status == 1 and message in done.err
    assert not Path("counts").exists()
