import gzip
import io
import os
import pty
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from q2_its2vec import HFTClassifier
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.storage import read_manifest

STORED = Path(__file__).parents[1] / "plugin" / "stored"
FOREST = ["--method", "its2vec", "--dimensions", 8, "--epochs", 1, "--trees", 5, "--k", 4]


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", index_col=0)


def fastq(reads):
    records = zip(reads.ids, reads.strings(), strict=True)
    return "".join(f"@{name} x\n{row}\n+\n{'I' * len(row)}\n" for name, row in records).encode()


@pytest.fixture
def classify(its2vec, data):
    return lambda *more, reads=data.fasta: its2vec(
        "classify", reads, "--classifier", data.classifier, *more
    )


def test_the_table_is_the_estimators_and_names_the_reads(classify, data):
    done = classify("--output", "names.tsv")
    assert (done.status, done.out, done.err, os.listdir()) == (0, "", "", ["names.tsv"])
    names = table(Path("names.tsv").read_text())
    expected = HFTClassifier().fit(data.sequences, data.lineages).classify(data.reads)
    assert names.to_dict("split") == expected.to_dict("split")
    assert (names["Taxon"] == data.truth).mean() > 0.8


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_gzipped_fastq_through_a_pipe_gives_the_same_table(classify, data, program, path):
    piped = subprocess.check_output(
        [*program, "classify", path, "--classifier", data.classifier],
        input=gzip.compress(fastq(data.reads)),
    )
    assert piped.decode() == classify().out


def test_an_output_named_gz_is_gzipped(classify):
    classify("-o", "names.tsv.gz")
    assert gzip.decompress(Path("names.tsv.gz").read_bytes()).decode() == classify().out


def test_options_reach_the_classifier(classify):
    names = table(classify("--confidence", "disable", "--no-evidence", "--n-jobs", "auto").out)
    assert list(names) == ["Taxon", "Confidence"] and set(names["Confidence"]) == {-1}
    assert "forward" not in set(table(classify("--read-orientation=reverse-complement").out).Strand)


def test_rank_columns_hold_the_names_of_the_lineage(classify, data):
    Path("reads.fasta").write_text(data.fasta.read_text() + ">junk\nACGT\n")
    lineages = table(classify(reads="reads.fasta").out)["Taxon"]
    ranks = table(classify("--rank-columns", reads="reads.fasta").out)
    assert " ".join(ranks) == "Kingdom Phylum Class Order Family Genus Species"
    for name, row in ranks.iterrows():
        joined = ";".join(f"{rank[0].lower()}__{taxon}" for rank, taxon in row.dropna().items())
        assert (joined or "Unassigned") == lineages[name]


def test_a_qza_file_serves_as_its_folder_does(its2vec, classify, data):
    with zipfile.ZipFile("classifier.qza", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in data.classifier.iterdir():
            archive.write(path, f"0a1b/data/{path.name}")
    assert its2vec("classify", data.fasta, "--classifier", "classifier.qza").out == classify().out
    names = HFTClassifier.load("classifier.qza").predict(data.reads)
    assert list(names) == list(table(classify().out)["Taxon"])


def test_a_qza_file_that_qiime_2_wrote_opens():
    assert HFTClassifier.load(STORED / "its2vec.qza").method == "its2vec"


def test_a_table_of_lineages_and_settings_reach_the_fit_which_replaces_an_earlier(its2vec, data):
    rows = zip(data.sequences.ids, data.lineages, strict=True)
    Path("names.tsv").write_text("".join(f"{name}\t{text};sh__{name}\n" for name, text in rows))
    assert its2vec("fit", data.reference, "-o", "model", *FOREST, "--k", 3).status == 0
    Path("model/notes.txt").touch()
    more = ["--k", 5, "--random-state", 3, "--reference-taxonomy", "names.tsv"]
    assert its2vec("fit", data.reference, "-o", "model", *FOREST, *more).status == 0
    fitted = Classifier.load("model")
    expected = FitSettings.resolve("its2vec", k=(4, 5), dimensions=8, epochs=1, trees=5, seed=3)
    assert fitted.settings == expected
    assert fitted.reference.taxonomy.rank_names[-1] == "species hypothesis"
    assert set(os.listdir("model")) - set(read_manifest("model", "classifier")[1]) == {
        "manifest.json",
        "notes.txt",
    }


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("classify absent.fasta --classifier {classifier}", "'absent.fasta' does not exist"),
        ("classify {fasta}", "Missing option '--classifier'"),
        ("classify {fasta} --classifier {classifier} --confidence 70", "from 0 to 1 or 'disable'"),
        ("classify {fasta} --classifier {classifier} --confidence nan", "from 0 to 1"),
        ("classify {fasta} --classifier . -o kept.tsv", "not a saved classifier"),
        ("classify {fasta} --classifier {fasta}", "nor a whole .qza"),
        ("classify {fasta} --classifier {stored}/vectors.qza", "holds no classifier"),
        ("classify {fasta} --classifier {stored}/embedding.qza", "found a 'embedding'"),
        ("classify twice.fasta --classifier {classifier} -o kept.tsv", "duplicate IDs: 'a'"),
        ("classify kept.tsv --classifier {classifier} -o new.tsv", "not FASTA or FASTQ"),
        ("classify twice.fasta --classifier {classifier} -o twice.fasta", "overwrite the input"),
        ("classify {fasta} --classifier {classifier} -o {classifier}/values.json", "overwrite"),
        ("classify {fasta} --classifier {classifier} -o absent/new.tsv", "there is no folder"),
        ("fit {fasta} -o new", "in a table, add --reference-taxonomy."),
        ("fit {reference} -o new --trees 5", "does not use 'trees'"),
        ("fit {reference} -o new --k 2.5", "whole number from 1 to 15"),
        ("fit {reference} -o .", "holds other files"),
        ("fit {reference} -o new.qza", "a folder, not a .qza"),
    ],
)
def test_bad_input_ends_with_one_line_and_writes_nothing(its2vec, data, arguments, message):
    files = {"kept.tsv": "earlier", "twice.fasta": ">a\nACGT\n>a\nACGT\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    done = its2vec(*(word.format(stored=STORED, **vars(data)) for word in arguments.split()))
    assert done.status and not done.out
    assert message in done.err and done.err.count("\n") == 1
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_a_terminated_run_leaves_nothing(data, program, tmp_path):
    arguments = ["classify", "-", "--classifier", data.classifier, "-o", "names.tsv"]
    with subprocess.Popen([*program, *arguments], cwd=tmp_path, stdin=subprocess.PIPE) as run:
        while run.poll() is None and not list(tmp_path.glob(".*/names.tsv")):
            time.sleep(0.05)
        run.terminate()
        assert run.wait() == 143
    assert not os.listdir(tmp_path)


def test_a_terminal_shows_a_progress_bar(data, program):
    screen, terminal = pty.openpty()
    arguments = ["classify", data.fasta, "--classifier", data.classifier, "-o", os.devnull]
    subprocess.run([*program, *arguments], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as output, suppress(OSError):
        while more := output.read(4096):
            shown += more
    assert b"###]  30/30" in shown


def test_help_imports_neither_qiime_2_nor_a_heavy_library():
    code = "import sys, q2_its2vec.command.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"qiime2", "rachis", "numba", "pandas", "sklearn"}.intersection(loaded)
