import logging
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from q2_its2vec.command.main import main
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.simulation import simulate_reads, simulate_reference


@pytest.fixture(scope="session")
def program():
    return [sys.executable, "-m", "q2_its2vec.command"]


@pytest.fixture(scope="session")
def data(tmp_path_factory, program):
    """A reference with lineages in its headers, reads, and a classifier fitted by the command."""
    folder = tmp_path_factory.mktemp("command")
    sequences, lineages = simulate_reference(n_species=20, strains=3)
    records = zip(sequences.ids, lineages, sequences.strings(), strict=True)
    (folder / "unite.fasta").write_text("".join(">{} {}\n{}\n".format(*row) for row in records))
    reads, truth = simulate_reads(sequences, lineages, n_reads=30)
    write_fasta(reads, folder / "asvs.fasta")
    subprocess.run([*program, "fit", "unite.fasta", "-o", "classifier"], cwd=folder, check=True)
    return SimpleNamespace(
        reference=folder / "unite.fasta",
        fasta=folder / "asvs.fasta",
        classifier=folder / "classifier",
        sequences=sequences,
        lineages=lineages,
        reads=reads,
        truth=truth,
    )


@pytest.fixture
def its2vec(monkeypatch, capfd, tmp_path):
    """Runs the command in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["its2vec", *map(str, arguments)])
        try:
            status = main() or 0
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(autouse=True)
def log_level():
    """The command sets it for its process, which here is that of every later test."""
    logger = logging.getLogger("q2_its2vec")
    before = logger.level
    yield
    logger.setLevel(before)
