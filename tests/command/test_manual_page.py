"""The blocks of docs/command.md run in order, the shell's from within one R session."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "command.md"
SEQTAB = """
reads <- readLines("asvs.fasta")
reads <- unique(reads[!startsWith(reads, ">")])
seqtab <- matrix(1L, 2, length(reads), dimnames = list(c("A", "B"), reads))
"""


@pytest.fixture
def blocks(data, program, tmp_path, monkeypatch):
    launcher = tmp_path / "its2vec"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(program)} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    for path in (data.reference, data.fasta):
        shutil.copy(path, tmp_path)
    return re.findall(r"^```(sh|r)\n(.*?)^```$", PAGE.read_text("utf-8"), re.M | re.S)


def test_results_reach_phyloseq_and_a_table_for_funguild(blocks, data):
    has_phyloseq = ["Rscript", "-e", 'find.package("phyloseq")']
    if not shutil.which("Rscript") or subprocess.run(has_phyloseq, capture_output=True).returncode:
        pytest.skip("R with phyloseq is not installed")
    script = [
        code if kind == "r" else f"stopifnot(system({json.dumps('set -e; ' + code)}) == 0)"
        for kind, code in blocks
    ]
    genera = 'writeLines(get_taxa_unique(tax_glom(ps, "Genus"), "Genus"), "genera.txt")'
    Path("page.R").write_text("\n".join([SEQTAB, *script, genera]))
    subprocess.run(["Rscript", "page.R"], check=True)

    otus = pd.read_csv("otus.txt", sep="\t", index_col=0)
    truth = dict(zip(data.reads.strings(), data.truth, strict=True))
    assert list(otus) == ["A", "B", "taxonomy"]
    assert (otus["taxonomy"] == otus.index.map(truth)).mean() > 0.8
    named = otus["taxonomy"].str.extract(r"g__(\w+)")[0].dropna()
    assert set(Path("genera.txt").read_text().split()) == set(named)
